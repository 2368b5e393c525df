from pathlib import Path

import pytest

from automate import data_folder, environment
from automate.core.errors import InvalidInput
from tests.support.ports import free_port
from tests.support.site import Site


@pytest.mark.parametrize(
    "url",
    [
        "automate",
        "mysql://ann:s3cret@db/automate",
        "postgresql+psycopg://ann:s3cret@db/automate",
        "postgresql://ann:s3cret/x@db/automate",
        "postgresql://ann:s3cret@db",
        "sqlite:///:memory:",
    ],
)
def test_a_wrong_database_url_is_named_without_its_password(url, monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE_URL", url)
    with pytest.raises(InvalidInput, match="DATABASE_URL must look like") as refusal:
        environment.database(tmp_path)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("url", ["example.com", "https://[x", "https://x:y", "https://x/automate", "https://x?y"])
def test_a_wrong_public_url_is_named(url, monkeypatch):
    monkeypatch.setenv("AUTOMATE_PUBLIC_URL", url)
    with pytest.raises(InvalidInput, match="AUTOMATE_PUBLIC_URL must be"):
        environment.public_url()


def test_a_key_is_taken_as_written_but_for_its_line_end(monkeypatch, tmp_path):
    monkeypatch.setenv("AUTOMATE_SECRET_KEY", "$HOME\r\n")
    assert environment.read("AUTOMATE_SECRET_KEY") == "$HOME"
    (tmp_path / "secret.key").touch()
    with pytest.raises(InvalidInput, match="is empty"):
        data_folder.secret_key(tmp_path)


def test_an_installation_that_cannot_be_used_exits_2_with_the_cause(tmp_path, postgres):
    postgres.execute(postgres.url(), "create database latin template template0 encoding 'LATIN1' locale 'C'")
    for variables, cause in [
        ({"AUTOMATE_DATA_DIR": f"{__file__}/data"}, "Not a directory"),
        ({"AUTOMATE_PRIVATE_TARGETS": "http://erp"}, "AUTOMATE_PRIVATE_TARGETS: “http://erp”"),
        ({"DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/automate"}, "Connection refused"),
        ({"DATABASE_URL": postgres.url("latin")}, "in LATIN1"),
    ]:
        assert cause in Site(tmp_path, **variables).command("token", expect=2).stderr


def test_with_the_wrong_key_nothing_is_served_run_stored_or_backed_up(site):
    site.connect("chat", "slack", token="xoxb-1")
    site.env["AUTOMATE_SECRET_KEY"] = "another"
    run = ["run", Path(__file__).parents[1] / "examples/vip-orders.yaml"]
    site.command(*run, "--simulate")
    for arguments in (["serve", "--port", 0], ["connect", "chat", "slack"], ["backup", site.folder / "backup"], run):
        assert "does not open the stored" in site.command(*arguments, stdin='{"token": "xoxb-2"}', expect=2).stderr


def test_a_machine_with_another_key_cannot_join_even_before_any_connection_exists(site):
    site.serve()
    site.env["AUTOMATE_SECRET_KEY"] = "another"
    for arguments in (["serve", "--only", "workers"], ["qcluster"], ["connect", "chat", "slack"]):
        assert "not the one that this database was last served with" in site.command(*arguments, expect=2).stderr
    assert "still running with the other key" in site.command("serve", "--lost-key", "--port", 0, expect=2).stderr


def test_after_a_change_of_key_the_old_one_is_refused_and_what_is_unreadable_is_marked(site):
    for name in ("mended", "forgotten"):
        site.connect(name, "slack", token="xoxb-1")
    site.env["AUTOMATE_SECRET_KEY"] = "another"
    assert "Cannot listen" in site.command("serve", "--lost-key", "--port", -1, expect=2).stderr
    site.connect("mended", "slack", token="xoxb-2")
    broken = site.command("shell", "-v0", "-c", "print(*Connection.objects.exclude(broken_at=None))")
    assert broken.stdout == "forgotten\n"
    del site.env["AUTOMATE_SECRET_KEY"]
    assert "not the one" in site.command("backup", site.folder / "backup", expect=2).stderr
