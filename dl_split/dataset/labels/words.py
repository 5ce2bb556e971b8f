"""Reading a verdict from the words of a name."""

import re
import unicodedata
from collections.abc import Sequence

GOOD, BAD = "good", "bad"
CONTRADICTION = "good and bad"

GOOD_WORDS = (
    *("good", "ok", "okay", "pass", "passed", "normal", "accept", "accepted", "conform", "conforming"),
    *("defectfree", "nondefect", "nondefective", "nodefect", "io", "i.o", "gut"),
    *("良品", "合格", "正常", "양품", "정상"),
)
BAD_WORDS = (
    *("bad", "ng", "nok", "fail", "failed", "def", "defect", "defects", "defective", "reject", "rejected"),
    *("abnormal", "anomaly", "anomalies", "anomalous", "faulty", "notok", "nogood", "notgood"),
    *("nonconform", "nonconforming", "nio", "n.i.o", "schlecht", "defekt"),
    *("不良品", "不良", "不合格", "不正常", "異常", "异常", "불량"),
)
_NEGATIONS = "no|not|non|nicht|without|kein"

# Letters that fall together by chance in a hash or a UUID are not words.
_HEX_ID = re.compile(
    r"(?<![a-z0-9])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?=[0-9]*[a-f]+[0-9]+[a-f]|[0-9a-f]{24})[0-9a-f]{8,})(?![a-z0-9])",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[A-ZÀ-Þ]{2,}(?![a-zß-ÿ])|[A-ZÀ-Þ]?[a-zß-ÿ]+|[A-ZÀ-Þ]|[^\W\d_A-Za-zÀ-ÿ]+|\d+")
_DIGITS = str.maketrans("123456789", "0" * 9)


class VerdictWords:
    """Finds verdict words as whole tokens, with their negations."""

    def __init__(self, good: Sequence[str] = (), bad: Sequence[str] = (), replace: bool = False) -> None:
        known = () if replace else ((GOOD_WORDS, GOOD), (BAD_WORDS, BAD))
        self._verdict_of = {
            _tokens(word): verdict for words, verdict in (*known, (good, GOOD), (bad, BAD)) for word in words
        }
        self._verdict_of.pop("", None)
        choices = "|".join(
            re.escape(word) if any(map(_is_unspaced, word)) else rf"\b{re.escape(word)}\b"
            for word in sorted(self._verdict_of, key=len, reverse=True)
        )
        self._phrase = re.compile(rf"(?:\b({_NEGATIONS}) )?({choices or '(?!)'})( free\b)?")
        # Names differ mostly in their numbers, so one answer serves many, unless a word has digits itself.
        self._numbers = {} if any(map(str.isdigit, "".join(self._verdict_of))) else _DIGITS
        self._answers: dict[str, str] = {}

    def within(self, name: str) -> str:
        """GOOD, BAD, CONTRADICTION, or nothing for a name with no verdict word."""
        shape = name.translate(self._numbers)
        if (answer := self._answers.get(shape)) is None:
            answer = self._answers[shape] = self._judge(_tokens(_HEX_ID.sub(" ", shape)))
        return answer

    def named_by(self, name: str) -> str:
        """The verdict of a name that says nothing else, such as `OK` or `no_defect`."""
        return self.within(name) if self._phrase.fullmatch(_tokens(name)) else ""

    def without_verdicts(self, name: str) -> str:
        """The other words of a name, in lower case."""
        return self._phrase.sub("", _tokens(name)).strip()

    def _judge(self, tokens: str) -> str:
        phrases = self._phrase.findall(tokens)
        # `normal` also names a camera mode, so it yields to any other verdict word.
        decisive = [phrase for phrase in phrases if phrase != ("", "normal", "")] or phrases
        verdicts = set()
        for negation, word, free in decisive:
            is_good = self._verdict_of[word] == GOOD
            verdicts.add(GOOD if (is_good or bool(free)) != bool(negation) else BAD)
        return CONTRADICTION if len(verdicts) > 1 else "".join(verdicts)


def _tokens(name: str) -> str:
    return " ".join(_TOKEN.findall(unicodedata.normalize("NFKC", name))).casefold()


def _is_unspaced(letter: str) -> bool:
    """Chinese, Japanese and Korean. A pattern for so many letters takes long to compile."""
    return "\u3040" <= letter <= "\u9fff" or "\uac00" <= letter <= "\ud7af"
