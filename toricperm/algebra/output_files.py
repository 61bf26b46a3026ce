from toricperm.output_files import is_stream, require_writable, write_atomically  # noqa: F401
