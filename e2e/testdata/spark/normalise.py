"""Reaches count_words.py only through --py-files."""


def word(text: str) -> str:
    return text.strip(".,").lower()
