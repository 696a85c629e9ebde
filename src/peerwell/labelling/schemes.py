"""What labellers are asked, and the options that they choose from."""

import re
import tomllib
from pathlib import Path

import msgspec

from peerwell.errors import InputError

POSITIVE, NEGATIVE = "positive", "negative"


class Option(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Answers conflict only if their options differ in class."""

    name: str
    key: str | int
    help: str
    class_: str = msgspec.field(name="class")


class Scheme(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    question: str
    options: tuple[Option, ...]
    positive: str = POSITIVE  # the class that counts as 1

    def __post_init__(self) -> None:
        keys = [str(option.key) for option in self.options]
        if len(set(keys)) < len(keys) or not set(keys) <= set("0123456789"):
            raise InputError("each option needs a digit of its own as its key")
        names = [_folded(option.name) for option in self.options]
        if len(set(names)) < len(names) or not all(name[:1].isalpha() for name in names):
            raise InputError("each option needs a name of its own that starts with a letter")
        classes = set(self.classes.values())
        if len(classes) < 2 or self.positive not in classes:
            raise InputError(
                f"the options need at least two classes, one of them {self.positive!r} "
                '(or name another with positive = "...")'
            )

    @property
    def classes(self) -> dict[str, str]:
        """Each option's class, by its name."""
        return {option.name: option.class_ for option in self.options}

    def option(self, answer: str) -> Option:
        """The option with this name, in any case, or with this key."""
        for option in self.options:
            if _folded(answer) in (_folded(option.name), str(option.key)):
                return option
        raise InputError(f"{answer[:40]!r} is not an option; use one of {', '.join(self.classes)}")


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().casefold())


# The options, and their two classes, are those of Yin et al. (2015).
MENTIONS = Scheme(
    "How does this post use the health issue?",
    (
        Option("author", 1, "The writer has it, or had it.", POSITIVE),
        Option("relative", 2, "A relative or friend of the writer has it, or had it.", POSITIVE),
        Option("someone-else", 3, "Another real person has it, or had it.", POSITIVE),
        Option("metaphor", 4, "A figure of speech or a joke. Nobody is ill.", NEGATIVE),
        Option("viewpoint", 5, "An opinion, news or facts about the issue in general.", NEGATIVE),
        Option("worry", 6, "A fear of having it or getting it.", NEGATIVE),
        Option("none", 7, "None of these, such as an advert or another meaning.", NEGATIVE),
    ),
)
YES_NO = Scheme(
    "Is this post of the kind that the project is looking for?",
    (Option("yes", 1, "It is.", POSITIVE), Option("no", 2, "It is not.", NEGATIVE)),
)
SHIPPED = {"mentions": MENTIONS, "yes-no": YES_NO}


def load_scheme(name_or_path: str | Path) -> Scheme:
    """A shipped scheme by name, or the user's own from a TOML file."""
    if name_or_path in SHIPPED:
        return SHIPPED[str(name_or_path)]
    try:
        return msgspec.convert(tomllib.loads(Path(name_or_path).read_text("utf-8-sig")), Scheme)
    except OSError:
        raise InputError(
            f"There is no scheme {name_or_path}. Give {', '.join(SHIPPED)} or a TOML file."
        ) from None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(
            f"{name_or_path} is not a scheme: {error}. See the example in docs/guides/labelling.md."
        ) from None
