"""The roles that an element can have: the same as in extension/page/roles.js."""

_WIDGETS = """button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio
    searchbox slider spinbutton switch tab textbox treeitem"""
_OTHERS = """alert alertdialog application article banner blockquote caption cell code columnheader
    complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid
    gridcell group heading image insertion list listitem log main mark marquee math menu menubar meter
    navigation none note paragraph progressbar radiogroup region row rowgroup rowheader scrollbar search
    sectionfooter sectionheader separator status strong subscript superscript table tablist tabpanel term
    time timer toolbar tooltip tree treegrid comment suggestion graphics-document graphics-object
    graphics-symbol"""

WIDGETS = frozenset(_WIDGETS.split())
ROLES = WIDGETS | frozenset(_OTHERS.split())
CELLS = frozenset({"cell", "gridcell", "columnheader", "rowheader"})
DIALOGS = frozenset({"dialog", "alertdialog"})
OPTIONS = frozenset({"option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem"})
"""What a list or a menu offers."""
TOGGLES = frozenset({"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"})
