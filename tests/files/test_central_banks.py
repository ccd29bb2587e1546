"""Series as central banks and statistics offices publish them, with remarks around the values."""

from datetime import date, timedelta

import pytest

from eurosent.files.markets.series import read_market
from eurosent.files.options import ReadOptions
from eurosent.files.survey import survey
from eurosent_core.errors import InputError

DAYS = [date(2012, 1, 2) + timedelta(n) for n in range(40)]
OPEN = {day: 2000 + day.day + 0.25 for day in DAYS if day.weekday() < 5}
SPANISH = ["ENE", "FEB"]


def rows(on_open_days, on_weekends=""):
    def row(day):
        value = OPEN.get(day, 0)
        spelt = f"{value:,}".replace(",", "\xa0").replace(".", ",")
        es = f"{day:%d} {SPANISH[day.month - 1]} {day:%Y}"
        return (on_open_days if value else on_weekends).format(d=day, v=value, spelt=spelt, es=es)

    return "\n".join(filter(None, map(row, DAYS))) + "\n"


FILES = {
    "Banco de España": '"CÓDIGO DE LA SERIE",X1\n"NÚMERO SECUENCIAL",1234\n'
    '"DESCRIPCIÓN","Bonos a 10 años"\n"FRECUENCIA","DIARIA"\n'
    + rows('"{es}",{v}', '"{es}","_"')
    + '"FUENTE","Banco"\n"NOTAS",""\n',
    "Bundesbank": '"",X1,X1_FLAGS\n"",Ten-year yield,\nComment,"Some words, and more",\n'
    "Source,The bank,\nunit,PROZENT,\nlast update,2024-01-02 10:00:00,\n"
    + rows("{d},{v},", "{d},.,No value available"),
    "Bank of Canada": '"TERMS"\n\n"SERIES"\n"id","label","description"\n"X1","A","A daily rate"\n\n'
    '"OBSERVATIONS"\n"date","X1"\n' + rows('"{d}","{v}"'),
    "ONS": '"Title","X1"\n"CDID","D7G7"\n"Unit","%"\n"Important notes",\n' + rows('"{d}","{v}"'),
    "many remarks above": "Code,X1\n" + "Remark,in words\n" * 14 + rows("{d},{v}"),
    "a status in each row": "Date,X1,Comment\n" + rows("{d},{v},Provisional value"),
    "words on closed days": "Date,X1\n" + rows("{d},{v}", "{d},Market closed") + "2012-02-13,Fête",
    "spaces in thousands": "Date;X1\n" + rows("{d};{spelt}"),
}


@pytest.mark.parametrize("publisher", FILES)
def test_remarks_are_neither_values_nor_posts(publisher, saved, read):
    path = saved(FILES[publisher].encode("cp1252"))
    found = read_market(path, ReadOptions())
    assert (found.column, dict(zip(found.dates, found.values, strict=True))) == ("X1", OPEN)
    assert survey(path, ReadOptions())["kind"] == "market"
    with pytest.raises(InputError, match="looks like a market series"):
        read(path)


def test_headlines_beside_prices_are_still_posts(read):
    assert len(read("Date,Title,Close\n" + rows("{d},Shares end at {v} on {es},{v}")).posts) == 30


def test_a_series_that_starts_late_is_still_a_choice(saved):
    with pytest.raises(InputError, match="'OLD', 'NEW'"):
        read_market(saved("Date,NEW,OLD\n" + rows("{d},_,{v}")), ReadOptions())


def test_a_filter_that_keeps_nothing_lists_the_valid_choices(saved, read):
    path = saved(
        "date,country,series,value\n"
        "2015-07-31,EA,ESI,1\n2015-07-31,EL,ESI,2\n2015-07-31,XX,BUIL,3\n"
    )
    with pytest.raises(InputError, match=r"no row with series=ESI has country=GR.*: EA, EL\.$"):
        read_market(path, ReadOptions(where={"country": "GR"}))
    with pytest.raises(InputError, match=r"no row has desk=fx.*: macro, rates\.$"):
        read("time,text,desk\n2012-07-26,Up,rates\n2012-07-26,Down,macro\n", where={"desk": "fx"})
