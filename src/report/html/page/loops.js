/* The table of loops, and under it all that is known of the chosen one. */

/** @type {?SortableTable} */
let loopsTable = null;
const loopPanel = withAttributes(make('div.card'), {id: 'loop', tabindex: -1});

/**
 * @param {Row} row
 * @returns {string} As its verdict names it, which may be where a library's loop was inlined.
 */
function loopPlace(row) {
    const detail = detailedLoops[row.id - 1]?.detail;
    return row.file ? (detail ? word(detail.place) : placeOf(row)) : row.address;
}

/**
 * @param {Table} table
 * @returns {Array<?Shown>}
 */
function loopColumns(table) {
    return [
        column(table, 'id', '#'),
        {...PLACE_COLUMN, value: loopPlace},
        column(table, 'function'),
        workColumn(table),
        report.loops.roofs
            ? column(table, 'predicted_share', 'predicted time')
            : counterColumns(table)[0],
        column(table, 'bound'),
        column(table, 'predicted_cycles_per_iteration', 'predicted cycles'),
        column(table, 'iterations'),
        column(table, 'instructions'),
        fieldsOf('totals').flops ? column(table, 'flops') : null,
        {...column(table, 'vector_share', 'in vectors'), hasBar: false},
    ];
}

/**
 * @param {string} title
 * @param {Array<[string, string]>} columns  Each one's label and type.
 * @param {any[][]} rows
 * @returns {?HTMLElement} Null without rows.
 */
function smallTable(title, columns, rows) {
    if (!rows.length) return null;
    const shown = columns
        .map(([label, type], index) => ({label, type, value: row => row[index]}))
        .filter(each => rows.some(row => each.value(row) !== null));
    return make(
        'div',
        make('h4', title),
        make(
            'table.plain',
            make(
                'tr',
                shown.map(each => make(TEXT_TYPES.has(each.type) ? 'th' : 'th.number', each.label)),
            ),
            rows.map(row =>
                make(
                    'tr',
                    shown.map(each => tableCell(each, row)),
                ),
            ),
        ),
    );
}

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
function loopMemory(row) {
    const levels = ['core and L1', 'L1 and L2', 'L2 and L3', 'L3 and memory'].map((name, level) => [
        name,
        row[`${LEVEL_KEYS[level]}_bytes`],
        row.flops ? row[`${LEVEL_KEYS[level]}_intensity`] : null,
    ]);
    const objects = row.objects ?? [];
    return make(
        'div.side-by-side',
        smallTable(
            'Traffic',
            [
                ['between', 'word'],
                ['bytes', 'bytes'],
                ['flops per byte', 'real'],
            ],
            levels.filter(([, bytes]) => bytes !== null && row.l1_bytes),
        ),
        smallTable(
            'Access patterns',
            [
                ['pattern', 'word'],
                ['accesses', 'count'],
            ],
            (row.patterns ?? []).map(each => [each.kind, each.accesses]),
        ),
        smallTable(
            row.object_count > objects.length
                ? `Data objects: ${objects.length} of ${row.object_count}`
                : 'Data objects',
            [
                ['object', 'name'],
                ['size', 'size'],
                ['accessed', 'bytes'],
                ['L1 misses', 'count'],
            ],
            objects.map(each => [each.name, each.size, each.bytes, each.l1_misses]),
        ),
    );
}

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
function loopFacts(row) {
    return make(
        'div.tiles',
        tile('predicted time', 'seconds', row.predicted_seconds),
        tile('predicted cycles an iteration', 'real', row.predicted_cycles_per_iteration),
        tile('predicted rate', 'flop_rate', row.predicted_flops_per_second || null),
        tile(
            `of the ${row.roof} roof`,
            'percent',
            shareOf(row.predicted_flops_per_second, row.roof_flops_per_second),
        ),
        tile('iterations', 'count', row.iterations),
        tile('entries', 'count', row.entries),
        tile(
            'most flops',
            'word',
            row.flops ? (row.vector_bits ? `${row.vector_bits}-bit` : 'scalar') : null,
        ),
        tile('at once', 'word', row.threads > 1.05 ? threadCount(row.threads) : null),
    );
}

/**
 * @param {Row} row
 * @returns {Child}
 */
function loopCalls(row) {
    return (
        row.calls_made > 0 &&
        make(
            'p.relatives',
            `It makes ${several(row.calls_made, 'call')}`,
            row.callee && [', most often to ', make('bdi', row.callee)],
            '; its figures leave out the callees.',
        )
    );
}

/**
 * @param {Row} row
 * @returns {?HTMLElement} What --region-times measured of the region around it.
 */
function loopRegion(row) {
    const region = view('region_rates')?.rows.find(each => each.name === row.timed_region);
    if (!region) return null;
    const rates = [
        briefForm('flop_rate', region.achieved_flops_per_second),
        briefForm('byte_rate', region.achieved_bytes_per_second),
    ].filter(Boolean);
    return make(
        'p',
        'In the native run, its region ',
        make('b', make('bdi', region.name)),
        ` took ${seconds(region.native_seconds)}`,
        region.predicted_seconds && ` (predicted: ${seconds(region.predicted_seconds)})`,
        rates.length > 0 && `, and achieved ${rates.join(' and ')}`,
        '.',
    );
}

/**
 * @param {Row} row
 * @returns {?HTMLElement} Links to the loop around it and to those directly in it.
 */
function loopRelatives(row) {
    const link = id => button(`#${id}`, () => showLoop(id));
    const inner = view('loops').rows.filter(other => other.parent === row.id);
    if (!row.parent && !inner.length) return null;
    return make(
        'p.relatives',
        row.parent && ['Inside loop ', link(row.parent), inner.length > 0 && '. '],
        inner.length > 0 && [
            'Its figures leave out the loops inside it: ',
            ...inner.map(each => link(each.id)),
        ],
    );
}

/**
 * @param {Loop} loop
 * @returns {Child[]}
 */
function loopDetail(loop) {
    const {row} = loop;
    return [
        row.sentence && make('p', `${row.sentence}.`),
        ...adviceAndCaveats(row),
        row.frames.length > 1 &&
            make('p.relatives', 'At ', row.frames.map(placeOf).join(', inlined at '), '.'),
        loopCalls(row),
        loopRegion(row),
        loopFacts(row),
        loopSource(loop),
        loopPorts(loop),
        loopMemory(row),
        !row.traffic && row.l1_bytes && absence('cache', 'the levels beyond L1'),
        folded('All its figures', () => rowInFull(loopsInFull, row)),
    ];
}

/**
 * @param {Row} row  Of a loop that is not among the detailed ones.
 * @returns {Child[]}
 */
function coldLoop(row) {
    return [
        make(
            'p.absent',
            `The page has the source and ports of the first ${detailedLoops.length} loops; `,
            make('code', '--top all'),
            ' gives those of all.',
        ),
        rowInFull(view('loops'), row),
    ];
}

/** @param {number} id */
function showLoop(id) {
    const listed = view('loops').rows.find(each => each.id === id),
        loop = detailedLoops[id - 1];
    const row = loop?.row ?? listed;
    if (!row) return;
    if (listed) loopsTable.reveal(listed);
    loopPanel.replaceChildren(
        make(
            'div',
            make(
                'h3.title',
                `Loop ${id}:`,
                make('bdi', loopPlace(row)),
                make('bdi.function', row.function),
                boundBadge(row.bound),
            ),
            loopRelatives(row),
            loop ? loopDetail(loop) : coldLoop(row),
        ),
    );
}

/**
 * Also scrolls there.
 * @param {number} id
 */
function goToLoop(id) {
    showLoop(id);
    loopPanel.focus({preventScroll: true});
    loopPanel.scrollIntoView();
}

/** A page that is opened as FILE#loop-3 starts at that loop. */
function followLoopLink() {
    const match = /^#loop-(\d+)$/.exec(location.hash);
    if (match && loopsTable) goToLoop(Number(match[1]));
}

/** @returns {Child[]} */
function loopsSection() {
    const table = view('loops');
    if (!table?.rows.length) return [make('p.absent', 'The profile has no loops.')];
    loopsTable = new SortableTable(table, loopColumns(table), row => showLoop(row.id));
    showLoop(table.rows[0].id);
    return [
        heading(
            'p.remark',
            "A loop's figures leave out its inner loops and the functions that it calls. " +
                'Choose a row to see the loop below.',
            loopMarks(),
        ),
        loopsTable.element,
        loopPanel,
        foldedTable('outside_loops'),
    ];
}
