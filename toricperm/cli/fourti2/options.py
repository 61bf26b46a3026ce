"""The options of 4ti2's programs. Most of them steer its own algorithms, and are accepted without effect."""

import argparse
from typing import NoReturn

from toricperm import __version__
from toricperm.errors import InputError

# What each program reads besides PROJECT.mat or PROJECT.lat, and what it writes.
PROGRAMS = {
    "markov": (".sign .weights .weights.max .zsol .rhs", ".mar"),
    "groebner": (".cost .sign .weights .weights.max .zsol .rhs", ".gro"),
    "graver": (".sign .rel .lb .ub", ".gra .zfree"),
    "hilbert": (".sign .rel .lb .ub", ".hil .zfree"),
    "zsolve": (".rhs .sign .rel .lb .ub", ".zinhom .zhom .zfree"),
    "minimize": (".cost .zsol .rhs .sign", ".min"),
    "normalform": (".feas .gro .cost .sign", ".nf"),
    "zbasis": ("", ".lat"),
}
# These are left to a real 4ti2.
OTHER_PROGRAMS = ("circuits", "genmodel", "gensymm", "output", "ppi", "qsolve", "rays", "walk")
_LIKE_ZSOLVE = ("graver", "hilbert", "zsolve")
_NO_EFFECT = "accepted, with no effect"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; `{self.prog} -h` lists the options")


def _truncation(word: str) -> str:
    """Take any beginning of a method's name, as 4ti2 does."""
    return next((name for name in ("ip", "lp", "weight", "none") if word and name.startswith(word)), word)


def _add_groebner_options(parser: _Parser) -> None:
    parser.add_argument(
        "-t",
        "--truncation",
        type=_truncation,
        choices=("ip", "lp", "weight", "none"),
        help="how .zsol truncates: by one grading (weight, the default), exactly (ip or lp), or not at all",
    )
    for names in ("-a --algorithm", "-g --generation", "-m --minimal", "-r --auto-reduce-freq", "-f --output-freq"):
        parser.add_argument(*names.split(), metavar="X", help=_NO_EFFECT)


def _add_zsolve_options(parser: _Parser) -> None:
    parser.add_argument("-m", "--maxnorm", action="store_true", help="write the longest vectors to PROJECT.maxnorm")
    parser.add_argument("-r", "--resume", action="store_true", help=f"{_NO_EFFECT}: the run starts afresh")
    for names in ("-b --backup", "-u --update", "-v --verbose", "-l --log", "-n"):
        parser.add_argument(*names.split(), action="count", help=_NO_EFFECT)


def _without_levels(word: str) -> str:
    """Drop the value of an option such as --verbose=2 or -b60, which may only be attached."""
    name, _, level = word.partition("=")
    if (
        level.isdecimal()
        and len(name) > 2
        and any(o.startswith(name) for o in ("--backup", "--update", "--verbose", "--log"))
    ):
        return name
    return word[:2] if word[:2] in ("-b", "-u", "-v", "-l") and word[2:].isdecimal() else word


def parse(program: str, words: list[str]) -> argparse.Namespace:
    reads, writes = PROGRAMS[program]
    parser = _Parser(
        f"toricperm 4ti2 {program}",
        description=f"Reads PROJECT.mat{' or .lat, and any of ' * bool(reads)}{reads}. Writes {writes}.",
    )
    parser.set_defaults(truncation="weight", maxnorm=False)
    parser.add_argument("project", metavar="PROJECT")
    # This must not read like 4ti2's own version, by which programs recognise it.
    parser.add_argument("-V", "--version", action="version", version=f"toricperm {__version__}")
    parser.add_argument("-q", "--quiet", action="store_true", help="print nothing")
    parser.add_argument("-p", "--precision", metavar="X", help=f"{_NO_EFFECT}: every answer is exact")
    if program in _LIKE_ZSOLVE:
        _add_zsolve_options(parser)
        # Only here can a frequency stand apart from its option.
        apart = [k for k in range(1, len(words) - 1) if words[k - 1] == "-b" and words[k].isdecimal()]
        words = [_without_levels(word) for k, word in enumerate(words) if k not in apart]
    else:
        _add_groebner_options(parser)
    parser.add_argument("--threads", type=int, metavar="K", help="threads to use; by default all cores")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="stop after this long")
    parser.add_argument("--memory", metavar="SIZE", help="stop at this much memory, such as 4GB")
    return parser.parse_args(words)
