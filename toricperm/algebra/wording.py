from toricperm.wording import counted, format_count  # noqa: F401
