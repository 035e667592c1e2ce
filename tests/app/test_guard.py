"""Who is refused, by our own server."""

import http.client
from urllib.parse import urlsplit

import pytest
from app.cards import FIRST, row

PATHS = [
    ("GET", ""),
    ("GET", "main.js"),
    ("GET", "files/labels.tsv"),
    ("POST", "api/state"),
    ("POST", "upload/0123abcd/x"),
]


def raw(app, method, path, **headers):
    """Send a path exactly as it is written, which httpx would tidy."""
    connection = http.client.HTTPConnection(urlsplit(app.address).netloc)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    body = response.read()
    connection.close()
    return response.status, body


def test_every_request_needs_the_token(app):
    token = urlsplit(app.address).path
    assert urlsplit(app.address).hostname == "127.0.0.1"
    for method, path in PATHS:
        assert raw(app, method, token + path)[0] == 200
        for wrong in ("/", "/wrong/", token[:-2] + "/", token[:-1] + "0/", "/%C3%A9/", "/" + token):
            assert raw(app, method, wrong + path)[0] == 403


def test_another_origin_or_host_is_refused_even_with_the_token(app):
    address = urlsplit(app.address)
    for method, path in PATHS:
        assert raw(app, method, address.path + path, Origin=f"http://{address.netloc}")[0] == 200
        for origin in ("https://example.org", "null", "http://127.0.0.1:1", f"http://{address.netloc}.example.org"):
            assert raw(app, method, address.path + path, Origin=origin)[0] == 403
        for host in ("example.org", f"example.org:{address.port}", "127.0.0.1"):
            assert raw(app, method, address.path + path, Host=host)[0] == 403


def test_no_path_leads_out_of_the_project_or_the_page(app, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private")
    names = [
        "../secret.txt",
        "%2e%2e/secret.txt",
        "..%2fsecret.txt",
        "..%5csecret.txt",
        secret.as_posix(),
        "a%00b",
        ".lock",
    ]
    for path in [*(f"files/{name}" for name in names), "../routes.py", "%2e%2e/routes.py", "files/", "lib"]:
        assert raw(app, "GET", urlsplit(app.address).path + path)[0] == 404, path
    raw(app, "POST", urlsplit(app.address).path + "upload/0123abcd/..%5c..%5c..%5cplanted")
    assert raw(app, "POST", urlsplit(app.address).path + "upload/../planted")[0] == 404
    assert [file.parent.name for file in tmp_path.rglob("*planted")] == ["0123abcd"]


def test_a_link_in_the_project_is_not_followed_out_of_it(app, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private")
    try:
        (app.project / "link.txt").symlink_to(secret)
    except OSError:
        pytest.skip("this system does not let users make links")
    assert app.http.get("files/link.txt").status_code == 404


def test_only_the_cards_recordings_and_the_projects_files_can_be_named(app, card, tmp_path):
    (outside := tmp_path / "outside.wav").write_bytes((card / FIRST).read_bytes())
    for name in (str(outside), f"../{card.name}/{FIRST}", "north"):
        assert app.post("sound", name=name, start=0, stop=1).status_code == 400
        assert app.post("change", add=[row(1, name=name)], remove=[]).status_code == 400
    assert app.post("configure", detections="../labels").status_code == 400
    assert app.post("bring_labels", batch="..").status_code == 400
    assert app.post("result", name="../labels.tsv").status_code == 400
    assert app.post("make_result", kind="..", source="labels").status_code == 400


def test_the_browsers_entrance_works_once(app):
    assert app.http.get(app.entrance).headers["location"] == app.address
    assert app.http.get(app.entrance).status_code == 403


def test_the_page_may_load_nothing_from_elsewhere_and_a_projects_file_runs_no_script(app):
    assert app.http.get("").headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    (app.project / "page.html").write_text("<script></script>")
    headers = app.http.get("files/page.html").headers
    assert headers["content-disposition"].startswith("attachment")
    assert headers["content-security-policy"].startswith("sandbox")


def test_a_malformed_request_is_refused_and_changes_nothing(app):
    bad = [row(-1), row(1, offset=0), row(1, offset=None), row(float("nan")), row(1, verdict=""), row(1, "a\tb"), {}]
    for each in [*bad, row(1, " "), row(1, "dog,cat"), row(1, band=[1])]:
        assert app.post("change", add=[row(7), each], remove=[]).status_code == 400, each
    for body in (b"{", b"[]", b'{"revision": "1"}', b'{"revision": 9}', b'{"other": 1}'):
        assert app.http.post("api/undo", content=body).status_code == 400
    assert app.saved() == []
