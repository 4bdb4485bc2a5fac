/* A table that sorts and searches all its rows, and puts only one page of them in the document. */

const PAGE_ROWS = 12;
const nameOrder = new Intl.Collator('en', {numeric: true});

class SortableTable {
    /**
     * @param {Table} table
     * @param {Array<?Shown>} [columns]  Those that are null, or empty in all rows, are left out.
     * @param {(row: Row) => void} [choose]  For a click on a row; otherwise the row opens.
     */
    constructor(table, columns = usualColumns(table), choose = undefined) {
        this.table = table;
        this.columns = columns.filter(
            shown => shown && table.rows.some(row => (shown.value(row) ?? null) !== null),
        );
        this.choose = choose;
        this.sorted = this.found = table.rows;
        this.first = 0;
        /** @type {?Row} */
        this.chosen = null;
        this.headers = this.columns.map(shown => this.makeHeader(shown));
        this.body = make('tbody');
        const grid = make('table', make('thead', make('tr', this.headers)), this.body);
        this.element = make(
            'div.sortable',
            make('div.scrolls', withAttributes(grid, {'aria-label': table.title})),
            this.makeFoot(),
        );
        this.element.classList.toggle('few-columns', this.columns.length < 5);
        this.draw();
    }

    /**
     * @param {Shown} shown
     * @returns {HTMLElement}
     */
    makeHeader(shown) {
        const header = make(
            TEXT_TYPES.has(shown.type) ? 'th' : 'th.number',
            button(shown.label, () => this.sortBy(shown, header)),
        );
        return withAttributes(header, {scope: 'col'});
    }

    /** @returns {HTMLElement} */
    makeFoot() {
        this.search = /** @type {HTMLInputElement} */ (
            withAttributes(make('input'), {
                type: 'search',
                placeholder: 'Search',
                'aria-label': `Search: ${this.table.title}`,
            })
        );
        this.search.addEventListener('input', () => this.find());
        this.status = withAttributes(make('span'), {role: 'status'});
        this.back = button('Previous', () => this.turn(-PAGE_ROWS));
        this.forth = button('Next', () => this.turn(PAGE_ROWS));
        const foot = make('div.foot', this.search, this.back, this.forth, this.status);
        foot.hidden = this.table.rows.length <= PAGE_ROWS && !this.table.cut;
        return foot;
    }

    /**
     * Amounts fall at the first click, and names and ids rise. Blanks come last either way.
     * @param {Shown} shown
     * @param {HTMLElement} header
     */
    sortBy(shown, header) {
        const isText = TEXT_TYPES.has(shown.type),
            before = header.getAttribute('aria-sort');
        const rises = before ? before === 'descending' : isText || shown.type === 'id';
        this.headers.forEach(other => other.removeAttribute('aria-sort'));
        header.setAttribute('aria-sort', rises ? 'ascending' : 'descending');
        const compare = isText ? nameOrder.compare : (a, b) => (a < b ? -1 : a > b ? 1 : 0);
        const keyed = this.table.rows.map(row => ({row, key: shown.value(row) ?? null}));
        keyed.sort((a, b) =>
            a.key === null || b.key === null
                ? Number(a.key === null) - Number(b.key === null)
                : (rises ? 1 : -1) * compare(a.key, b.key),
        );
        this.sorted = keyed.map(({row}) => row);
        this.find();
    }

    /** Keeps the rows that have each word of the search in one of their names. */
    find() {
        const words = this.search.value.toLowerCase().split(' ').filter(Boolean);
        const named = this.columns.filter(shown => TEXT_TYPES.has(shown.type));
        this.found = !words.length
            ? this.sorted
            : this.sorted.filter(row => {
                  const text = named
                      .map(shown => briefForm(shown.type, shown.value(row)))
                      .join(' ');
                  return words.every(part => text.toLowerCase().includes(part));
              });
        this.first = 0;
        this.draw();
    }

    /** @param {number} rows */
    turn(rows) {
        if (this.first + rows >= 0 && this.first + rows < this.found.length) this.first += rows;
        this.draw();
    }

    /**
     * Marks a row as the chosen one, and turns to its page.
     * @param {Row} row
     */
    reveal(row) {
        const hadFocus = this.body.contains(document.activeElement);
        if (!this.found.includes(row)) {
            this.search.value = '';
            this.found = this.sorted;
        }
        const index = this.found.indexOf(row);
        this.chosen = row;
        this.first = index - (index % PAGE_ROWS);
        this.draw();
        if (hadFocus) /** @type {HTMLElement} */ (this.body.children[index % PAGE_ROWS]).focus();
    }

    /**
     * @param {HTMLElement} line
     * @param {Row} row
     */
    toggle(line, row) {
        if (!line.classList.toggle('open')) {
            line.nextSibling.remove();
            return;
        }
        const cell = make('td', rowInFull(this.table, row));
        line.after(make('tr.opened', withAttributes(cell, {colspan: this.columns.length})));
    }

    /**
     * @param {Row} row
     * @returns {HTMLElement}
     */
    makeLine(row) {
        const line = make(
            'tr',
            this.columns.map(shown => tableCell(shown, row)),
        );
        const act = () => (this.choose ? this.choose(row) : this.toggle(line, row));
        line.addEventListener('click', () => getSelection().isCollapsed && act());
        line.addEventListener('keydown', event => event.key === 'Enter' && act());
        return withAttributes(line, {tabindex: 0, 'aria-current': row === this.chosen});
    }

    /** Shows the page that starts at `first`. */
    draw() {
        const page = this.found.slice(this.first, this.first + PAGE_ROWS);
        const end = this.first + page.length,
            {cut} = this.table;
        this.body.replaceChildren(...page.map(row => this.makeLine(row)));
        this.back.setAttribute('aria-disabled', `${this.first === 0}`);
        this.forth.setAttribute('aria-disabled', `${end === this.found.length}`);
        this.status.textContent =
            (end
                ? `${exact(this.first + 1)} to ${exact(end)} of ${exact(this.found.length)}`
                : 'Nothing found') +
            (cut ? `; ${exact(cut)} more are left out (--top all keeps them)` : '');
    }
}

/**
 * A view under its title.
 * @param {string} name
 * @param {(table: Table) => Array<?Shown>} [columnsOf]
 * @returns {?HTMLElement} Null if it is absent or empty.
 */
function titledTable(name, columnsOf = usualColumns) {
    const table = view(name);
    if (!table?.rows.length) return null;
    return withAttributes(
        make(
            'div',
            heading('h3', table.title, table.marks),
            new SortableTable(table, columnsOf(table)).element,
        ),
        {id: `by-${name}`},
    );
}

/**
 * The same, but closed at first.
 * @param {string} name
 * @param {(table: Table) => Array<?Shown>} [columnsOf]
 * @returns {?HTMLElement}
 */
function foldedTable(name, columnsOf = usualColumns) {
    const stored = report.tables[name];
    if (!stored?.rows.length) return null;
    const build = () => new SortableTable(view(name), columnsOf(view(name))).element;
    return withAttributes(folded(stored.title, build, stored.marks), {id: `by-${name}`});
}
