from tests.table.rows import row, strings

TEXTS = strings([["baac", "", "aé\0"], [b"a\xffb\xe2\x82", "It's (a) test-case!", "a\nb"]])
PATTERNS = ["a*", ".*", r"(?s).*", r"\pL+", "[a-c]+", r"\C*", ""]
REWRITES = [
    ("a*", "-"),
    ("", "."),
    (r"\b", "|"),
    ("^.", "X"),
    (r"(a)|(b)", r"[\2\1\0\\]"),
    (r"[!-\/\[\]']", ""),
    *((one_set, rewrite) for one_set in ("[^a]", "[a-b]+", r"\s+", r"\W", "[[:punct:]]") for rewrite in ("", "_")),
    (r"\p{Greek}", "_"),
    (r"[\p{L}\]]+", "_"),
    ("(a)", r"\2"),
    ("(a)", r"x\qy"),
    ("a", "x\\"),
]

CASES = [
    *(row("RegexFullMatch", TEXTS, pattern) for pattern in PATTERNS),
    row("StaticRegexFullMatch", TEXTS, pattern="a.+"),
    *(row("RegexReplace", TEXTS, *rewrite, replace_global=every) for rewrite in REWRITES for every in (True, False)),
    *(row("StaticRegexReplace", TEXTS, pattern="é|a", rewrite="ü", replace_global=every) for every in (True, False)),
    row("RegexFullMatch", TEXTS, "(").refuses(),
    row("RegexFullMatch", TEXTS, ["a"]).refuses(),
    row("StaticRegexFullMatch", TEXTS, pattern="a(?=b)").refuses(),
    row("RegexReplace", TEXTS, "[a", "").refuses(),
    row("RegexReplace", TEXTS, "a", ["b"]).refuses(),
    row("StaticRegexReplace", TEXTS, pattern=r"(a)\1", rewrite="").refuses(),
]
