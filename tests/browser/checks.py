"""Playwright's `expect`, with the timeout of the browser tests."""

import os

from playwright.sync_api import expect

# The timeout is long because the first run compiles its kernel. These tests do not measure speed.
BROWSER_TIMEOUT_MS = int(os.environ.get("BROWSER_TIMEOUT_MS", 120_000))

expect.set_options(timeout=BROWSER_TIMEOUT_MS)
