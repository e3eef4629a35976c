import os

import pytest

from w2v_core.common.config.access import ONE_WORKSPACE_VARIABLE, SHARED_VARIABLE, AccessPolicy

LOCAL_HEADERS = [("Host", "localhost:8501"), ("Origin", "http://localhost:8501")]


@pytest.fixture(autouse=True)
def clear_access_variables(monkeypatch):
    """Clear the access variables, and restore them at teardown because `serve` sets them."""
    for name in (SHARED_VARIABLE, ONE_WORKSPACE_VARIABLE):
        monkeypatch.setenv(name, "")


@pytest.mark.parametrize("address", ["localhost", "LOCALHOST", "127.0.0.1", "127.0.1.1", "::1"])
def test_local_request_to_loopback_address_is_owner(address):
    assert AccessPolicy(address).is_owner(LOCAL_HEADERS, None, "http://localhost:8501/map")
    assert AccessPolicy(address).is_owner([("host", "[::1]:8501")], "::ffff:127.0.0.1")


@pytest.mark.parametrize(
    "address", [None, "", "0.0.0.0", "::", "192.0.2.7", "lab", "localhost.example", "unix://a", "["]
)
def test_non_loopback_address_has_no_owner(address):
    assert not AccessPolicy(address).is_owner(LOCAL_HEADERS)


@pytest.mark.parametrize(
    "header",
    [
        ("Host", "words.example"),
        ("Origin", "https://words.example"),
        ("Origin", "null"),
        ("X-Forwarded-For", "127.0.0.1, 192.0.2.7"),
        ("X-Forwarded-Host", "words.example"),
        ("X-Real-Ip", "2001:db8::7"),
        ("Forwarded", "for=192.0.2.7"),
        ("Via", "1.1 proxy"),
    ],
)
def test_proxied_remote_request_is_not_owner(header):
    assert not AccessPolicy("localhost").is_owner([*LOCAL_HEADERS, header])


def test_remote_url_remote_ip_or_missing_headers_is_not_owner():
    assert not AccessPolicy("localhost").is_owner(LOCAL_HEADERS, None, "https://words.example/map")
    assert not AccessPolicy("localhost").is_owner(LOCAL_HEADERS, "192.0.2.7")
    assert not AccessPolicy("localhost").is_owner([])


@pytest.mark.parametrize(("value", "is_owner"), [("1", True), ("0", False), ("no", False)])
def test_one_workspace_variable_grants_ownership_only_when_1(monkeypatch, value, is_owner):
    monkeypatch.setenv(ONE_WORKSPACE_VARIABLE, value)
    assert AccessPolicy("0.0.0.0").is_owner([("Host", "words.example")]) == is_owner


@pytest.mark.skipif(os.name == "nt", reason="there, serve does not exec")
@pytest.mark.parametrize(
    ("inherited", "options", "has_owner"),
    [
        ("UNRELATED", ["--address=0.0.0.0"], False),
        (SHARED_VARIABLE, ["--address=0.0.0.0", "--one-workspace"], True),
        (ONE_WORKSPACE_VARIABLE, ["--address=localhost", "--shared"], False),
    ],
)
def test_serve_passes_access_mode_to_app(run, monkeypatch, inherited, options, has_owner):
    exec_arguments = []
    monkeypatch.setenv(inherited, "1")
    monkeypatch.setattr(os, "execv", lambda _, command: exec_arguments.extend(command))
    assert run("serve", *options)[0] == 0
    (address,) = (
        argument.partition("=")[2] for argument in exec_arguments if "server.address" in argument
    )
    assert AccessPolicy(address).is_owner(LOCAL_HEADERS) == has_owner


def test_serve_rejects_shared_with_one_workspace(run):
    status, _, errors = run("serve", "--shared", "--one-workspace")
    assert status == 1
    assert "not both" in errors
