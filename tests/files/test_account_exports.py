"""Exports of a whole account, which hold private messages beside the posts."""

import json

import pytest

from eurosent_core.errors import InputError

TIME, UNIX = "2024-07-15T15:45:00Z", 1_721_058_300
NEWS, MORE = "Euro zone economy grows", "German factory orders plunge"
PRIVATE = "Between us, our Greek bank is about to fail"
PUBLIC = "https://www.w3.org/ns/activitystreams#Public"


def texts(batch):
    assert not batch.rejects
    return [post.text for post in batch.posts]


def chat(kind, text):
    message = {"id": 1, "type": "message", "date_unixtime": str(UNIX), "text": text}
    return {"name": "A chat", "type": kind, "id": 5, "messages": [message]}


@pytest.mark.parametrize("indent", [None, 1])
def test_a_full_telegram_export_gives_its_channels_and_no_private_chat(read, indent):
    kinds = ("personal_chat", "saved_messages", "private_group", "private_supergroup", "bot_chat")
    export = {
        "stories": [{"date": TIME, "text": PRIVATE}],
        "chats": {"list": [*(chat(kind, PRIVATE) for kind in kinds), chat("public_channel", NEWS)]},
        "left_chats": {"list": [chat("public_supergroup", MORE)]},
    }
    notes = []

    assert texts(read(json.dumps(export, indent=indent), notes.append)) == [NEWS, MORE]
    assert "private chats left out: 5" in notes[0]


def test_a_private_chat_is_read_only_if_it_was_exported_alone(read):
    alone = chat("private_group", PRIVATE)

    assert texts(read(json.dumps(alone))) == [PRIVATE]
    with pytest.raises(InputError, match=r"only private chats.*by itself"):
        read(json.dumps({"chats": {"list": [alone]}}))


def test_mastodons_archive_gives_no_direct_message(read):
    def activity(number, text, to, cc=()):
        note = {"id": f"https://m.example/{number}", "content": f"<p>{text}</p>"}
        return {"type": "Create", "published": TIME, "to": [to], "cc": cc, "object": note}

    followers = "https://m.example/users/a/followers"
    items = [
        activity(1, NEWS, PUBLIC),
        activity(2, PRIVATE, "https://m.example/users/b"),
        activity(3, PRIVATE, followers),
        activity(4, MORE, followers, [PUBLIC]),
        {"type": "Announce", "published": TIME, "to": [PUBLIC], "object": "https://m.example/9"},
    ]

    assert texts(read(json.dumps({"totalItems": 5, "orderedItems": items}))) == [NEWS, MORE]


def test_facebooks_download_gives_the_posts_and_not_their_notices(read):
    posts = [
        {"timestamp": UNIX, "data": data, "title": "A page updated its status."}
        for data in ([{"post": NEWS}], [{"update_timestamp": UNIX}, {"post": MORE}])
    ]

    assert texts(read(json.dumps(posts))) == [NEWS, MORE]


def test_elasticsearchs_source_is_the_post_and_not_its_outlet(read):
    hits = [
        {"_id": text, "_source": {"@timestamp": TIME, "message": text}} for text in (NEWS, MORE)
    ]

    assert texts(read(json.dumps({"hits": {"hits": hits}}))) == [NEWS, MORE]
