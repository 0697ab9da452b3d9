from tests.endpoint import endpoint, no_real_keys  # noqa: F401
