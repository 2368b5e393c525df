import pytest

from connectors.sql.servers import read_url


@pytest.mark.parametrize(
    ("url", "server"),
    [
        (" postgres://ada@Db.example ", ("postgresql", "Db.example", 5432, "ada", "", "", "")),
        ("mysql+pymysql://ada:a/b?c#d:e@db:7/shop", ("mysql", "db", 7, "ada", "a/b?c#d:e", "shop", "")),
        (
            "mariadb://ada@azure:p%40ss@[::1]/my%20db?sslmode=require",
            ("mysql", "::1", 3306, "ada@azure", "p@ss", "my db", "require"),
        ),
    ],
)
def test_a_url_is_read_as_providers_write_it(url, server):
    assert read_url(url) == server


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("db.example/shop", "must be like"),
        ("postgres://ada:s3cret/shop", "must be like"),
        ("postgres://ada:s3cret@x@db/shop", "write an @"),
        ("postgres://ada@db:65536", "at most 65535"),
        ("postgres://ada@db?sslmode=require&sslmode=disable", "as its sslmode"),
    ],
)
def test_a_bad_url_is_refused_without_quoting_its_password(url, message):
    with pytest.raises(ValueError, match=message) as refusal:
        read_url(url)
    assert "s3cret" not in str(refusal.value)
