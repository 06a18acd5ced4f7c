"""One matrix of permissions, laid out in the many ways in which sites do it.

Each checkbox says what it stands for in `data-is`, which nothing in Tabwarden reads.
"""

from dataclasses import dataclass

STYLE = """<style>
  .grid { display: grid; grid-template-columns: repeat(var(--n, 4), 90px) }
  .line, .panes { display: flex } .line > *, .w { width: 90px; flex: none }
  .panes .line, .panes tr, .h { height: 30px }
</style>"""


@dataclass
class Matrix:
    teams: tuple[str, ...] = ("Sales", "Ops")
    people: tuple[str, ...] = ("Ann", "Bob")
    rights: tuple[str, ...] = ("Read", "Write")

    def boxes(self, team, person, cell="<div>{}</div>"):
        box = '<input type="checkbox" data-is="{} {} {}"/>'
        return "".join(cell.format(box.format(team, person, right)) for right in self.rights)

    def heads(self, *first, cell="<div>{}</div>"):
        return "".join(map(cell.format, (*first, *self.rights)))

    def each_team(self, draw):
        return "".join(map(draw, self.teams))

    def rows(self, team, draw):
        return "".join(draw(team, person, place) for place, person in enumerate(self.people))

    def all_rows(self, draw):
        return "".join(self.rows(team, draw) for team in self.teams)

    def numbered(self):
        return list(enumerate(((team, person) for team in self.teams for person in self.people), 2))

    def tr(self, team, person, _=0):
        return f"<tr><td>{person}</td>{self.boxes(team, person, TD)}</tr>"

    def line(self, team, person, _=0):
        return f'<div class="line"><div>{person}</div>{self.boxes(team, person)}</div>'

    def table(self, team, caption=""):
        return f"<table>{caption}<tr>{self.heads('', cell=TH)}</tr>{self.rows(team, self.tr)}</table>"

    def labelled(self, team, person, _=0):
        box = '<input type="checkbox" aria-label="{2}" data-is="{0} {1} {2}"/>'
        return "".join(box.format(team, person, right) for right in self.rights)

    def items(self, team):
        return f"<ul>{self.rows(team, lambda t, p, _: f'<li>{p} {self.labelled(t, p)}</li>')}</ul>"


SWAPPED = [Matrix(teams=("Ops", "Sales")), Matrix(people=("Bob", "Ann")), Matrix(rights=("Write", "Read"))]
MEANT = "Ops Bob Write"
TD, TH = "<td>{}</td>", "<th>{}</th>"
CELL, HEADER = '<div role="gridcell">{}</div>', '<div role="columnheader">{}</div>'
BY_MARKUP, BY_LOOK = {}, {}
"""By name, the functions that draw a matrix. Only a browser can read those by look."""


def by_markup(draw):
    BY_MARKUP[draw.__name__] = draw


def by_look(draw):
    BY_LOOK[draw.__name__] = draw


@by_markup
def rowspan(m):
    def row(team, person, place):
        return m.tr(team, person).replace("<tr>", "<tr>" + f'<td rowspan="2">{team}</td>' * (place == 0))

    return f"<table><tr>{m.heads('Team', 'Name', cell=TH)}</tr>{m.all_rows(row)}</table>"


@by_markup
def blank_cells_and_a_plain_header(m):
    def row(team, person, place):
        return m.tr(team, person).replace("<tr>", f"<tr><td>{team * (place == 0)}</td>")

    return f"<table><tr>{m.heads('Team', 'Name', cell=TD)}</tr>{m.all_rows(row)}</table>"


@by_markup
def two_header_rows(m):
    teams = m.each_team(lambda team: f'<th colspan="2">{team}</th>')
    rows = "".join(f"<tr><td>{p}</td>{''.join(m.boxes(t, p, TD) for t in m.teams)}</tr>" for p in m.people)
    return f'<table><tr><th rowspan="2">Name</th>{teams}</tr><tr>{m.heads(cell=TH) * 2}</tr>{rows}</table>'


@by_markup
def heading_rows(m):
    body = m.each_team(lambda team: f'<tr><td colspan="3">{team}</td></tr>{m.rows(team, m.tr)}')
    return f"<table><thead><tr>{m.heads('Name', cell=TH)}</tr></thead><tbody>{body}</tbody></table>"


@by_markup
def a_body_for_each_group(m):
    body = m.each_team(lambda t: f'<tbody><tr><th colspan="3">{t}</th></tr>{m.rows(t, m.tr)}</tbody>')
    return f"<table><thead><tr>{m.heads('Name', cell=TH)}</tr></thead>{body}</table>"


@by_markup
def headers_attribute(m):
    def row(team, person, _):
        cells = m.boxes(team, person, TD).split("<td>")[1:]
        named = (f'<td headers="t{m.teams.index(team)} r{at}">{cell}' for at, cell in enumerate(cells))
        return f"<tr><td>{person}</td>{''.join(named)}</tr>"

    teams = "".join(f'<td id="t{at}">{team}</td>' for at, team in enumerate(m.teams))
    rights = "".join(f'<td id="r{at}">{right}</td>' for at, right in enumerate(m.rights))
    return f"<table>{m.all_rows(row)}<tr>{teams}</tr><tr>{rights}</tr></table>"


@by_markup
def captions(m):
    return m.each_team(lambda team: m.table(team, f"<caption>{team}</caption>"))


@by_markup
def headings(m):
    return m.each_team(lambda team: f"<h2>{team}</h2><p>Who may do what.</p>{m.table(team)}")


@by_markup
def sections(m):
    return m.each_team(lambda t: f"<section><header><h2>{t}</h2><a>Edit</a></header>{m.items(t)}</section>")


@by_markup
def legends(m):
    def person(team, name, _):
        return f"<fieldset><legend>{name}</legend>{m.labelled(team, name)}</fieldset>"

    return m.each_team(lambda team: f"<fieldset><legend>{team}</legend>{m.rows(team, person)}</fieldset>")


@by_markup
def terms(m):
    return f"<dl>{m.each_team(lambda team: f'<dt>{team}</dt><dd>{m.items(team)}</dd>')}</dl>"


@by_markup
def nested_lists(m):
    return f"<ul>{m.each_team(lambda team: f'<li>{team}{m.items(team)}</li>')}</ul>"


@by_markup
def a_flat_tree(m):
    def item(team, person, _):
        return f'<li aria-level="2">{person} {m.labelled(team, person)}</li>'

    return "<ul>" + m.each_team(lambda team: f'<li aria-level="1">{team}</li>{m.rows(team, item)}') + "</ul>"


@by_markup
def plain_titles_among_rows(m):
    def item(team, person, _):
        return f"<div><span>{person}</span>{m.labelled(team, person)}</div>"

    return f"<div>{m.each_team(lambda team: f'<div><b>{team}</b></div>{m.rows(team, item)}')}</div>"


@by_markup
def halves_by_index(m):
    def row(index, cells):
        return f'<div role="row" class="line" aria-rowindex="{index}">{cells}</div>'

    left = "".join(row(index, CELL.format(t) + CELL.format(p)) for index, (t, p) in m.numbered())
    right = "".join(row(index, m.boxes(t, p, CELL)) for index, (t, p) in reversed(m.numbered()))
    header = row(1, m.heads("Team", "Name", cell=HEADER))
    return f'<div role="grid">{header}<div class="panes"><div>{left}</div><div>{right}</div></div></div>'


@by_look
def a_flat_grid(m):
    cells = m.all_rows(lambda team, person, _: f"<div>{team}</div><div>{person}</div>{m.boxes(team, person)}")
    return f'<div class="grid">{m.heads("Team", "Name")}{cells}</div>'


@by_look
def a_flat_grid_with_spans(m):
    def row(team, person, place):
        span = f'<span style="grid-row: span 2; align-self: center">{team}</span>' * (place == 0)
        return f"{span}<span>{person}</span>{m.boxes(team, person, '{}')}"

    return f'<div class="grid" style="gap: 12px">{m.heads("", "")}{m.all_rows(row)}</div>'


@by_look
def a_flat_grid_with_headings(m):
    def row(team, person, _):
        return f'<div style="display: contents"><div>{person}</div>{m.boxes(team, person)}</div>'

    body = m.each_team(lambda team: f'<div style="grid-column: 1 / -1">{team}</div>{m.rows(team, row)}')
    return f'<div class="grid" style="--n: 3">{m.heads("Name")}{body}</div>'


@by_look
def flex_rows_in_groups(m):
    groups = m.each_team(lambda team: f"<div><div>{team}</div>{m.rows(team, m.line)}</div>")
    return f'<div><div class="line">{m.heads("Name")}</div></div><div>{groups}</div>'


@by_look
def labels_beside_flex_rows(m):
    groups = m.each_team(
        lambda t: f'<div class="panes"><b class="w">{t}</b><div>{m.rows(t, m.line)}</div></div>'
    )
    return f'<div><div class="line">{m.heads("Team", "Name")}</div>{groups}</div>'


@by_look
def a_header_in_its_own_table(m):
    rows = m.all_rows(lambda team, person, _: m.tr(team, person).replace("<tr>", f"<tr><td>{team}</td>"))
    table = '<div><table style="table-layout: fixed; width: 400px">{}</table></div>'
    return table.format(f"<tr>{m.heads('Team', 'Name', cell=TH)}</tr>") + table.format(rows)


@by_look
def two_tables_side_by_side(m):
    left = m.all_rows(lambda team, person, _: f"<tr><td>{team}</td><td>{person}</td></tr>")
    right = m.all_rows(lambda team, person, _: f"<tr>{m.boxes(team, person, TD)}</tr>")
    halves = (f"<tr><th>Team</th><th>Name</th></tr>{left}", f"<tr>{m.heads(cell=TH)}</tr>{right}")
    return '<div class="panes"><div><table>{}</table></div><div><table>{}</table></div></div>'.format(*halves)


@by_look
def halves_on_the_same_line(m):
    def row(index, cells):
        return f'<div class="line" style="position: absolute; translate: 0 {index * 30 - 60}px">{cells}</div>'

    left = "".join(row(index, f"<div>{t}</div><div>{p}</div>") for index, (t, p) in m.numbered())
    right = "".join(row(index, m.boxes(t, p)) for index, (t, p) in reversed(m.numbered()))
    pane = '<div style="position: relative; width: 180px; height: 120px">{}</div>'
    panes = pane.format(left) + pane.format(right)
    return f'<div class="line">{m.heads("Team", "Name")}</div><div class="panes">{panes}</div>'


@by_look
def halves_that_share_a_key(m):
    left = "".join(f'<div data-row="{at}" style="height: 60px">{t} {p}</div>' for at, (t, p) in m.numbered())
    right = "".join(f'<div data-row="{at}">{m.labelled(t, p)}</div>' for at, (t, p) in m.numbered())
    return f'<div class="panes"><div>{left}</div><div>{right}</div></div>'


@by_look
def a_box_for_each_column(m):
    def column(head, draw):
        cells = m.all_rows(lambda team, person, _: cell.format(draw(team, person)))
        return f'<div class="w"><div class="h">{head}</div>{cells}</div>'

    cell, box = '<div class="h">{}</div>', '<input type="checkbox" data-is="{} {} {}"/>'
    rights = "".join(column(right, lambda t, p, right=right: box.format(t, p, right)) for right in m.rights)
    return (
        f'<div class="panes">{column("Team", lambda t, _: t)}{column("Name", lambda _, p: p)}{rights}</div>'
    )


@by_look
def a_grid_filled_by_columns(m):
    cell, box = "<div>{}</div>".format, '<div><input type="checkbox" data-is="{} {} {}"/></div>'.format
    cells = (
        cell("Team") + m.all_rows(lambda t, *_: cell(t)) + cell("Name") + m.all_rows(lambda _, p, __: cell(p))
    )
    for right in m.rights:
        cells += cell(right) + m.all_rows(lambda t, p, _, right=right: box(t, p, right))
    return f'<div style="display: grid; grid: repeat(5, 30px) / auto-flow 90px">{cells}</div>'


@by_look
def inline_boxes(m):
    cell = '<span class="w" style="display: inline-block">{}</span>'
    rows = m.all_rows(lambda t, p, _: f"<div>{cell.format(t)}{cell.format(p)}{m.boxes(t, p, cell)}</div>")
    return f"<div>{m.heads('Team', 'Name', cell=cell)}</div>{rows}"


@by_look
def floats_in_reverse(m):
    def row(team, person, _):
        cells = m.boxes(team, person, cell) + cell.format(person) + cell.format(team)
        return f'<div style="overflow: hidden">{cells}</div>'

    cell = '<div class="w" style="float: right">{}</div>'
    head = m.heads(cell=cell) + cell.format("Name") + cell.format("Team")
    return f'<div><div style="overflow: hidden">{head}</div>{m.all_rows(row)}</div>'
