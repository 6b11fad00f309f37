"""What may be a secret reaches no answer and no cache."""

import json
import shutil
from contextlib import closing

import pytest

import grepo
from grepo_indexer.index import Index
from grepo_indexer.languages.common.unparsed import purpose_of
from grepo_indexer.texts.secrets import readable_text
from grepo_indexer.texts.words import hashes_of

CODE = {"app.py": "def connect():\n    return 1\n"}
SECRET = "hunter2x"
WHOLE = [
    *(".env", ".env.production", "deploy/prod.env", "tls/server.key", "id_rsa", ".npmrc"),
    *("config/secrets.yml", "credentials.json", "secrets/db.yaml", "prod.tfvars", "token.txt"),
]
IN_PART = {
    "a.yaml": f"db:\n  password: {SECRET}\n  host: db\n",
    "b.yaml": f"api_key: |\n  one\n  {SECRET}\nhost: db\n",
    "c.yaml": f"- name: DB_PASSWORD\n  value: {SECRET}\n- host: db\n",
    "d.json": f'{{"clientSecret": "{SECRET}",\n"host": "db"}}\n',
    "e.xml": f'<password>{SECRET}</password>\n<a key="token" value="{SECRET}"/>\n<host>db</host>\n',
    "f.sh": f"export TOKEN={SECRET}\nmysql --password {SECRET}\ncurl -u me:{SECRET}\nhost=db\n",
    "g.sql": f"CREATE USER a PASSWORD '{SECRET}';\nGRANT b IDENTIFIED BY '{SECRET}';\n-- host db\n",
    "h.toml": f'url = "postgres://me:{SECRET}@x/y"\nid = "ab12cd34ef56{SECRET}"\nhost = "db"\n',
    "i.conf": f"requirepass {SECRET}\nhost db\n",
    "j.php": f"define('DB_PASSWORD', '{SECRET}');\n$a['pwd'] = '{SECRET}';\n$host = 'db';\n",
    "Dockerfile": f"ENV API_TOKEN {SECRET}\nENV host db\n",
    "k.md": f"Authorization: Bearer {SECRET}\n**Password**: {SECRET}\nThe host is db.\n",
    "l.plist": f"<key>APIToken</key>\n<string>{SECRET}</string>\n<key>host</key><true/>\n",
    "m.xml": f"<name>db.password</name>\n<value>{SECRET}</value>\n<host/>\n",
    "n.xml": f"<password>\n  {SECRET}\n</password>\n<host/>\n",
    "o.json": f'{{"name": "DB_PASSWORD",\n "value": "{SECRET}",\n "host": "db"}}\n',
    "p.yaml": f"keys:\n- a\n- b\n- {SECRET}\ndb_pw: # Ours\n  {SECRET}\nhost: db\n",
    "q.tf": f'variable "token" {{\n  default = "{SECRET}"\n}}\nhost = "db"\n',
    "r.tf": f"token = <<EOF\none\n{SECRET}\nEOF\nhost = 1\n",
    "s.toml": f'token = """one\ntwo\n{SECRET}"""\nurl = "db://me:a@{SECRET}@x"\nhost = "db"\n',
    "t.sh": f"mysql -p{SECRET}\nsshpass -p {SECRET}\ncurl --user me:{SECRET}\nhost=db\n",
    "u.sh": f"notify xoxb-1234-5678-{SECRET}\nhost=db\n",
    "v.sql": f"INSERT INTO t (a, password) VALUES\n(1, '{SECRET}');\n-- host\n",
    "w.sql": f"COPY t (a, password) FROM stdin;\n\\N\t{SECRET}\n\\.\n-- host\n",
    "x.ipynb": f'"c = {{\\"password\\": \\"{SECRET}\\"}}",\n"host"\n',
    "y.cmake": f'set(API_TOKEN "{SECRET}")\nset(host db)\n',
    "strings.xml": f'<string name="api_key">{SECRET}</string>\n<string name="host">db</string>\n',
}
BY_CONTENT = {
    "deploy.txt": f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}\n",
    "db.yaml": f"kind: Secret\ndata:\n  url: {SECRET}\n",
    "sorted.yaml": f"data:\n  url: {SECRET}\nkind: 'Secret'",
    "users.csv": f"name,password\nann,{SECRET}\n",
}


@pytest.fixture(scope="module")
def repo(make_repo):
    return make_repo(CODE | dict.fromkeys(WHOLE, f"HOST={SECRET}\n") | IN_PART | BY_CONTENT)


@pytest.fixture(scope="module")
def localizer(repo):
    with grepo.Localizer(repo.path) as opened:
        yield opened


@pytest.mark.parametrize("path", [*WHOLE, *BY_CONTENT])
def test_a_secret_file_may_be_named_but_is_never_quoted(localizer, path):
    found = localizer.localize(f"The host in {path}:1 is wrong")
    (result,) = (result for result in found.results if result.path == path)
    assert (result.excerpt, result.focus_lines) == ((), (1,))
    assert SECRET not in json.dumps(found.to_dict())


@pytest.mark.parametrize("path", IN_PART)
def test_a_secret_in_another_file_is_hidden_and_the_rest_is_kept(path):
    text = readable_text(IN_PART[path].encode(), purpose_of(path))
    assert SECRET not in text
    assert text.split("\n")[-2:] == IN_PART[path].split("\n")[-2:]
    assert text.count("\n") == IN_PART[path].count("\n")


def test_a_focus_line_shows_no_value(localizer):
    (result,) = localizer.localize("a.yaml:2 is wrong", language="yaml", top=1).results
    assert [line.text for line in result.excerpt] == ["password:…"]


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_a_secret_cannot_be_guessed_and_is_in_no_cache(repo, localizer, at):
    assert SECRET not in json.dumps(localizer.localize(f"`{SECRET}` fails", at=at).to_dict())
    with closing(Index(repo.path)) as index:
        phrases = index.text_files(index.lister.listing(at), tests=True).phrases
    assert len(phrases.find(hashes_of([b"host"]))[0]) == len(IN_PART)
    assert len(phrases.find(hashes_of([SECRET.encode()]))[0]) == 0


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.sh", 'echo "Bad token: please sign in again"'),
        ("a.html", "<label>Password:</label> Forgotten your password?"),
        ("a.html", '<p class="auth-error">Your session has expired</p>'),
        ("a.plist", "<key>Title</key>\n<string>Shop</string>"),
        ("a.csv", "id,text\n1,a password"),
        ("a.pyx", "key = hash(item)"),
        ("a.yaml", "author: Ada"),
        ("locales/de.json", '"password": "Passwort"'),
    ],
)
def test_what_only_speaks_of_a_secret_is_kept(path, line):
    assert readable_text(f"{line}\n".encode(), purpose_of(path)) == f"{line}\n"


@pytest.mark.parametrize("linked", ["conf", "conf/app.yaml"])
def test_a_link_is_not_followed(make_repo, tmp_path, linked):
    repo = make_repo(CODE | {"conf/app.yaml": "inner_name: 1\n"})
    with grepo.Localizer(repo.path) as localizer:
        assert localizer.localize("app.yaml is wrong").results[0].path == "conf/app.yaml"
        shutil.move(repo.path / "conf", tmp_path / "conf")
        (tmp_path / "conf/app.yaml").write_text("outer_name: 1\n")
        (repo.path / linked).parent.mkdir(exist_ok=True)
        (repo.path / linked).symlink_to(tmp_path / linked)
        found = localizer.localize("outer_name in app.yaml is wrong")
    assert {result.path for result in found.results} == {"app.py"}
