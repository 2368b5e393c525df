from automate.web.charts import BarChart, Series


def boxes(*series):
    chart = BarChart("Chart", ["a", "b"], series)
    return chart.scale, [[box[:2] for box in column.boxes] for column in chart.columns]


def test_series_are_stacked_on_a_round_scale():
    assert boxes(Series("ok", [1000, 0]), Series("failed", [500, 0])) == (["2k", "1k", "0"], [[(50, 50), (25, 25)], []])


def test_negative_values_hang_from_zero():
    assert boxes(Series("", [2, -4])) == (["4", "0", "-4"], [[(25, 25)], [(50, 50)]])


def test_a_chart_of_nothing_still_has_a_scale():
    assert boxes(Series("", [0, 0])) == (["2", "1", "0"], [[], []])


def test_a_caption_has_every_digit():
    chart = BarChart("Chart", ["a", "b"], [Series("", [123456789012.34, 2.0])])
    assert [column.caption for column in chart.columns] == ["a: 123,456,789,012.34", "b: 2"]
