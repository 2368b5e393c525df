import pytest

from connectors.sdk.markup import html_to_text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<head><title>No</title><style>a{}</style></head><!-- no -->A&nbsp;\n <b>b</b>c <i>R&amp;D", "A bc R&D"),
        ("<div>One<br>two<br/><br>three</div><div><div>four</div></div><p>five", "One\ntwo\n\nthree\nfour\n\nfive"),
        ("<table><tr><td>Total<td>12.50<tr><th>Tax</th><td>2</td></table>", "Total 12.50\nTax 2"),
        ('<p>A</p><a href="https://x.test/?a=1&amp;b">Pay <b>now</b></a>.', "A\n\nPay now (https://x.test/?a=1&b)."),
        ('To <a href="mailto:a@x.test">a@x.test</a> <a href="https://x.test"><img></a>', "To a@x.test"),
        ("<pre>a\n  b</pre><![if !mso]>1 < 2 R&D", "a\n  b\n\n1 < 2 R&D"),
    ],
)
def test_html_reads_as_it_is_shown(html, text):
    assert html_to_text(html) == text


def test_tags_that_are_never_closed_multiply_nothing():
    assert html_to_text("".join(f"<p><b a={n}>x" for n in range(20_000)) + "<a " * 20_000).count("x") == 20_000
