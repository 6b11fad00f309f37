"""An issue that is given as a URL or a number is fetched, here from a local fake of GitHub."""

import shutil
import socket
import ssl
import subprocess
import time

import pytest

from grepo import GrepoError, InputError, Localizer
from grepo.integrations.github.links import find_link
from grepo_indexer.git.github_hosts import Host
from grepo_indexer.git.repository import Repository

TITLE, BODY = "Receipts are not delivered", "cannot deliver a receipt without a mailbox"


@pytest.fixture(scope="module")
def localizer(make_shop):
    with Localizer(make_shop().path) as localizer:
        yield localizer


@pytest.fixture
def as_github_com(github, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", f"{github.url}/api/v3/")
    return github


def refusal(localizer, link, kind=GrepoError):
    with pytest.raises(GrepoError) as caught:
        localizer.localize(link)
    assert isinstance(caught.value, InputError) == (kind is InputError)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_url_ranks_as_its_text_does(grepo, shop, github):
    url = github.add("acme/shop", 7, TITLE, BODY)
    fetched = grepo.json("localize", url, cwd=shop.path)
    pasted = grepo.json("localize", f"{TITLE}\n\n{BODY}", cwd=shop.path)
    assert fetched["results"][0]["name"] == "send_receipt"
    assert fetched == pasted | {"notes": [f"read acme/shop#7: {TITLE}", *pasted["notes"]]}


def test_a_number_is_looked_up_upstream_before_a_fork(shop, as_github_com):
    as_github_com.add("acme/shop", 7, TITLE, None)
    shop.git("remote", "add", "origin", "git@github.com:me/shop.git")
    shop.git("remote", "add", "upstream", "https://github.com/acme/shop.git")
    with Localizer(shop.path) as localizer:
        assert localizer.localize(" #7\n").notes[0] == f"read acme/shop#7: {TITLE}"


@pytest.mark.parametrize(
    ("text", "api"),
    [
        ("https://github.com/o/r.js/issues/7", "https://api.github.com"),
        ("<https://WWW.github.com/o/r.js/issues/7#issuecomment-1>", "https://api.github.com"),
        ("http://github.com/o/r.js/pull/7/files?w=1", "https://api.github.com"),
        ("github.com/o/r.js/issues/7/", "https://api.github.com"),
        ("o/r.js#7", "https://api.github.com"),
        ("http://git.example.com:8443/o/r.js/issues/7", "https://git.example.com:8443/api/v3"),
        ("https://acme.ghe.com/o/r.js/issues/7", "https://api.acme.ghe.com"),
    ],
)
def test_forms_of_link(text, api, tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    link = find_link(text, Repository.find(tmp_path))
    assert (link.host.api, str(link)) == (api, "o/r.js#7")


@pytest.mark.parametrize(
    ("remote", "host"),
    [
        ("https://me:secret@github.com/o/r.js.git", "github.com"),
        ("https://github.com/o/r.js/", "github.com"),
        ("git@github.com:o/r.js.git", "github.com"),
        ("git@github.com-work:o/r.js.git", "github.com"),
        ("git@github.com_work:o/r.js.git", "github.com"),
        ("git@work.github.com:o/r.js.git", "github.com"),
        ("work:o/r.js", "github.com"),
        ("ssh://git@ssh.github.com:443/o/r.js.git", "github.com"),
        ("ssh://git@git.example.com:2222/o/r.js.git", "git.example.com"),
        ("https://git.example.com:8443/o/r.js.git", "git.example.com:8443"),
    ],
)
def test_forms_of_remote(remote, host, make_repo):
    repo = make_repo()
    repo.git("remote", "add", "origin", remote)
    link = find_link("#7", Repository.find(repo.path))
    assert (link.host.name, str(link)) == (host, "o/r.js#7")


@pytest.mark.parametrize(
    "text", ["Like {url}, but in send_receipt", "#7 is back", "a/b/c/issues/7"]
)
def test_text_that_only_holds_a_link_is_not_fetched(localizer, github, text):
    assert localizer.localize(text.format(url=github.add("o/r", 7, TITLE, BODY))).results
    assert github.requests == []


@pytest.mark.parametrize("path", ["o/r/discussions/7", "../r/issues/7", "o/../issues/7"])
def test_another_link_is_refused(localizer, github, path):
    assert "only a link" in refusal(localizer, f"{github.url}/{path}", InputError)
    assert github.requests == []


def test_a_number_needs_a_remote(localizer):
    assert "write OWNER/NAME#7" in refusal(localizer, "#7", InputError)


ALL_TOKENS = {"GITHUB_TOKEN": "public", "GH_ENTERPRISE_TOKEN": "enterprise"}


@pytest.mark.parametrize(
    ("link", "environment", "sent"),
    [
        ("https://github.com", ALL_TOKENS, "public"),
        ("https://github.com", ALL_TOKENS | {"GH_TOKEN": " gh\r\n"}, "gh"),
        ("https://github.com", {"GH_ENTERPRISE_TOKEN": "e", "GH_HOST": "github.com"}, None),
        ("{url}", ALL_TOKENS | {"GH_TOKEN": "gh"}, None),
        ("{url}", ALL_TOKENS | {"GH_HOST": "127.0.0.1"}, None),
        ("{url}", ALL_TOKENS | {"GH_HOST": "{host}"}, "enterprise"),
        ("{url}", {"GITHUB_TOKEN": "public", "GH_HOST": "{host}"}, None),
        ("{url}", {"GITHUB_TOKEN": "job", "GH_TOKEN": "gh", "GITHUB_SERVER_URL": "{url}"}, "job"),
    ],
)
def test_a_token_goes_only_to_its_host(
    localizer, as_github_com, monkeypatch, link, environment, sent
):
    as_github_com.add("o/r", 7, TITLE, BODY)
    for name, value in environment.items():
        monkeypatch.setenv(name, value.format_map(vars(as_github_com)))
    localizer.localize(link.format_map(vars(as_github_com)) + "/o/r/issues/7")
    assert as_github_com.requests == [("/api/v3/repos/o/r/issues/7", sent and f"Bearer {sent}")]


@pytest.mark.parametrize(
    ("host", "environment", "variable"),
    [
        ("acme.ghe.com", ALL_TOKENS, "GH_TOKEN"),
        ("acme.ghe.com", {"GH_HOST": "acme.ghe.com"}, "GH_TOKEN"),
        ("acme.ghe.com", ALL_TOKENS | {"GH_HOST": "acme.ghe.com"}, "GH_ENTERPRISE_TOKEN"),
        ("acme.ghe.com", ALL_TOKENS | {"GITHUB_SERVER_URL": "acme.ghe.com"}, "GITHUB_TOKEN"),
        ("acme.ghe.com.example", ALL_TOKENS, None),
        ("notghe.com", ALL_TOKENS, None),
    ],
)
def test_gh_token_serves_ghe_com_unless_it_has_its_own(monkeypatch, host, environment, variable):
    for name, value in (environment | {"GH_TOKEN": "gh"}).items():
        monkeypatch.setenv(name, value)
    assert (Host.of(host).token or [None])[0] == variable


def test_ghe_com_asks_for_gh_token():
    assert Host.of("acme.ghe.com").how_to_sign_in == "set GH_TOKEN"


SSO_PAGE = "https://github.com/orgs/o/sso?authorization_request=A1"


@pytest.mark.parametrize(
    ("header", "said", "message"),
    [
        (f"required; url={SSO_PAGE}", "", f"open {SSO_PAGE} to authorize GH_TOKEN for single"),
        ("required; url=https://other.example/", "", "open the token's settings to authorize"),
        (None, "Resource protected by organization SAML enforcement.", "for single sign-on"),
        (None, "Your IP address is not\\u001b listed", r"(Your IP address is not\x1b listed): use"),
    ],
)
def test_a_403_is_no_expired_token(localizer, as_github_com, monkeypatch, header, said, message):
    monkeypatch.setenv("GH_TOKEN", "secret")
    headers = {"X-GitHub-SSO": header} if header else {}
    as_github_com.answer("o/r", 7, 403, f'{{"message": "{said}"}}', headers)
    line = refusal(localizer, "o/r#7")
    assert message in line
    assert "renew" not in line


def test_a_plain_request_goes_through_no_proxy(localizer, github, monkeypatch):
    with type(github).running() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name)

        assert localizer.localize(github.add("o/r", 7, TITLE, BODY)).results
        assert proxy.requests == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_https_with_a_certificate_of_ones_own(localizer, github, monkeypatch, tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    def accept():
        connection, address = github.socket.accept()
        return context.wrap_socket(connection, server_side=True), address

    monkeypatch.setattr(github, "get_request", accept)
    url = github.add("o/r", 7, TITLE, BODY).replace("http:", "https:")

    assert "set SSL_CERT_FILE" in refusal(localizer, url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing"))
    assert "set SSL_CERT_FILE" in refusal(localizer, url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    assert localizer.localize(url).notes[0] == f"read o/r#7: {TITLE}"


def test_a_redirect_is_followed_only_on_the_same_host(localizer, as_github_com, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "public")
    as_github_com.add("o/new", 7, TITLE, BODY)
    moved = "/api/v3/repos/o/new/issues/7"
    as_github_com.answer("o/old", 7, 301, headers={"Location": moved})
    assert localizer.localize("o/old#7").results[0].name == "send_receipt"

    with type(as_github_com).running() as other:
        as_github_com.answer("o/old", 7, 301, headers={"Location": other.url + moved})
        assert "redirects o/old#7 to another host" in refusal(localizer, "o/old#7")
        assert other.requests == []


@pytest.mark.parametrize(
    ("status", "body", "headers", "kind", "message"),
    [
        (404, "{}", {}, InputError, "o/r#7 was not found on github.com: check the number, and if"),
        (410, "{}", {}, InputError, "was deleted"),
        (401, "{}", {}, GrepoError, "wants a token: set GITHUB_TOKEN"),
        (429, "{}", {"Retry-After": "61"}, GrepoError, "try again in 2 min, set GITHUB_TOKEN"),
        (403, '{"message": "a secondary rate limit"}', {}, GrepoError, "try again later"),
        (502, "", {}, GrepoError, "status 502"),
        (301, "", {"Location": "7"}, GrepoError, "in a circle"),
        (200, "<html>Sign in</html>", {}, GrepoError, "did not answer as GitHub does"),
        (200, '{"title": 5}', {}, GrepoError, "did not answer as GitHub does"),
        (200, "[]", {}, GrepoError, "did not answer as GitHub does"),
    ],
)
def test_each_failure_has_its_message(
    localizer, as_github_com, status, body, headers, kind, message
):
    as_github_com.answer("o/r", 7, status, body, headers)
    assert message in refusal(localizer, "o/r#7", kind)


def test_a_spent_rate_limit_says_when_it_ends(localizer, github):
    reset = int(time.time()) + 3600
    url = github.answer(
        "o/r", 7, 403, headers={"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}
    )
    assert "has rate-limited this client: try again in 60 min" in refusal(localizer, url)


@pytest.mark.parametrize("token", ["secret", "sec\nret", "secrét"])
def test_a_bad_token_is_named_but_not_shown(localizer, as_github_com, monkeypatch, token):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    as_github_com.answer("o/r", 7, 401)
    message = refusal(localizer, "o/r#7")
    assert ("GITHUB_TOKEN" in message, "sec" in message) == (True, False)


def test_offline(grepo, shop):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        line = grepo.refusal("localize", f"http://{host}/o/r/issues/7", code=1, cwd=shop.path)
    assert line.startswith(f"grepo: cannot reach {host} for o/r#7 (")
    assert line.endswith("check the network, or paste the issue's text")


def test_a_title_cannot_steer_a_terminal(localizer, github):
    notes = localizer.localize(github.add("o/r", 7, "Red \x1b[31m\nreceipt", BODY)).notes
    assert notes[0] == r"read o/r#7: Red \x1b[31m\nreceipt"
