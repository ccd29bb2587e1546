"""What the store should hold, counted post by post. Of the product it uses only the classifier."""

from collections import Counter

WIDTHS_S = (300, 3600, 86_400)


class PlainCount:
    """`cells` is keyed by width, start, source, topic and column."""

    def __init__(self, classifier):
        self.outcomes, self.cells = Counter(), Counter()
        self._classifier, self._stories = classifier, set()

    def add(self, posts):
        """Posts come in time order, each once, so a story's first copy is its earliest."""
        judged = self._classifier.classify([post.text for post in posts])
        for post, label, relevant, topics in zip(
            posts, judged.labels, judged.relevant, judged.topics, strict=True
        ):
            if label == "undecided":
                self.outcomes["undecided"] += 1
            elif not relevant:
                self.outcomes["irrelevant"] += 1
            else:
                self.outcomes["counted"] += 1
                self._count(post, label, {"all", *topics})

    def _count(self, post, label, topics):
        # In the invented traffic, two posts are one story exactly when their texts are equal.
        story, second = (post.time.date(), post.text), int(post.time.timestamp())
        columns = [label] if story in self._stories else [label, f"{label}_stories"]
        self._stories.add(story)
        self.cells.update(
            (width_s, second // width_s * width_s, post.source, topic, column)
            for width_s in WIDTHS_S
            for topic in topics
            for column in columns
        )
