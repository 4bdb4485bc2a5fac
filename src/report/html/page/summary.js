/* The top of the page: what ran, the notes, the verdicts and the totals. */

/** @returns {HTMLElement} */
function pageHeader() {
    document.title = `${report.program}: Sonde report`;
    const [command, ...rest] = report.head;
    return make(
        'header',
        make('h1', make('bdi', report.program), ' ', make('span', 'Sonde report')),
        command && make('p.command', make('code', command[1])),
        definitions(rest.filter(entry => !isRoutine(entry))),
    );
}

/**
 * @param {[string, string]} entry  A label and its text.
 * @returns {boolean} Whether it can wait for the foot of the page.
 */
function isRoutine([label, text]) {
    return (
        ['Options', 'Host', 'Time'].includes(label) ||
        /^(the program|all) exited with status 0$/.test(text)
    );
}

/**
 * @param {string} label
 * @param {string} type
 * @param {any} value
 * @param {string} [marks]
 * @returns {?HTMLElement}
 */
function tile(label, type, value, marks) {
    if (value === null || value === undefined) return null;
    const element = make(
        'div.tile',
        make('b', briefForm(type, value)),
        heading('span', label, marks),
    );
    element.title = fullForm(type, value);
    return element;
}

/** @returns {HTMLElement} */
function totalTiles() {
    const totals = fieldsOf('totals'),
        runtime = runtimeShare();
    const spread = view('imbalance').rows.find(
        row => row.work === 'own' && row.counter === report.leading,
    );
    return make(
        'div.tiles',
        tile(
            runtime ? 'predicted time of own work' : 'predicted time',
            'seconds',
            fieldsOf('prediction')?.predicted_seconds,
        ),
        tile('instructions', 'count', totals.instructions),
        tile('flops', 'count', totals.flops),
        tile('loaded', 'bytes', totals.bytes_loaded),
        tile('stored', 'bytes', totals.bytes_stored),
        tile('distinct data', 'size', totals.unique_bytes, view('totals').marks),
        tile('flops per byte', 'real', totals.flops ? report.ratios.flops_per_byte?.[1] : null),
        tile('in MPI and OpenMP', 'percent', runtime || null),
        tile('busiest rank / mean', 'real', spread?.imbalance),
    );
}

/** @returns {?HTMLElement} */
function notesBox() {
    return report.notes.length
        ? make(
              'ul.notes',
              report.notes.map(note => make('li', note)),
          )
        : null;
}

/**
 * @param {Table} table
 * @returns {Array<?Shown>} Headed so that no predicted rate passes for a measured one.
 */
function regionRateColumns(table) {
    const label = id => labelOf(id.replace('seconds', 'time').replace('_per_second', '/s'));
    return table.columns.map(({id}) => column(table, id, id === 'name' ? 'region' : label(id)));
}

/** @returns {Child[]} */
function summarySection() {
    return [
        totalTiles(),
        notesBox(),
        make('div.pair', verdictsCard(), rooflineCard()),
        titledTable('region_rates', regionRateColumns),
    ];
}

/** @returns {HTMLElement[]} */
function counterGroups() {
    const groups = new Map();
    for (const [group, label, value] of report.counters) {
        groups.set(group, [...(groups.get(group) ?? []), [label, exact(count(value))]]);
    }
    groups.set(
        'Ratios',
        Object.values(report.ratios).map(([label, value]) => [label, real(value)]),
    );
    return [...groups].map(([group, entries]) =>
        make('div', make('h4', group), definitions(entries)),
    );
}

/** @returns {Child[]} */
function runSection() {
    return [
        definitions([...report.head, ['Sonde', report.version]]),
        withAttributes(
            folded('All counters that are not zero, and ratios', () =>
                make('div.counters', counterGroups()),
            ),
            {id: 'counters'},
        ),
        ...['mix', 'types', 'vectors', 'intrinsics'].map(name => foldedTable(name)),
    ];
}
