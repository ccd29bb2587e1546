"""Telegram's export of a whole account, which holds private chats beside the channels."""

from typing import Any

from eurosent.files.layouts.envelopes import Record

# A private channel is a broadcast to subscribers, not a conversation.
_BROADCASTS = ("public_channel", "private_channel", "public_supergroup")


def chats_in(document: Record) -> list[Record]:
    """Empty if the document is anything else, such as the export of one chat."""
    parts: list[Any] = [document.get("chats"), document.get("left_chats")]
    lists = [part.get("list") for part in parts if type(part) is dict]
    chats = [chat for each in lists if type(each) is list for chat in each if type(chat) is dict]
    return [chat for chat in chats if "type" in chat and type(chat.get("messages")) is list]


def is_private(chat: Record) -> bool:
    return chat["type"] not in _BROADCASTS
