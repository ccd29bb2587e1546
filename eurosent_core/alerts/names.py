"""What topics are called in a sentence."""

from eurosent_core.records import ALL_TOPICS

COUNTRIES = {
    "at": "Austria", "be": "Belgium", "bg": "Bulgaria", "cy": "Cyprus", "de": "Germany",
    "ee": "Estonia", "es": "Spain", "fi": "Finland", "fr": "France", "gr": "Greece",
    "hr": "Croatia", "ie": "Ireland", "it": "Italy", "lt": "Lithuania", "lu": "Luxembourg",
    "lv": "Latvia", "mt": "Malta", "nl": "Netherlands", "pt": "Portugal", "si": "Slovenia",
    "sk": "Slovakia",
}  # fmt: skip
_SUBJECTS = {
    **COUNTRIES,
    "nl": "the Netherlands",
    "ecb": "the ECB",
    ALL_TOPICS: "the euro-area economy",
}


def topic_name(topic: str) -> str:
    """
    >>> topic_name("gr"), topic_name("ecb"), topic_name("jobs")
    ('Greece', 'the ECB', 'jobs')
    """
    return _SUBJECTS.get(topic, topic)
