/* How the work was shared among ranks, processes and threads. */

/**
 * @param {Row[]} rows
 * @param {string} unit  "rank" or "thread"
 * @param {string} key  Of the number that names a row.
 * @returns {object}
 */
function balanceChart(rows, unit, key) {
    const counter = report.leading,
        own = row => Number(row[`own_${counter}`]);
    const bars = (label, value, ink) => ({
        label,
        data: rows.map(value),
        backgroundColor: ink,
        maxBarThickness: 56,
        barPercentage: 1,
        categoryPercentage: rows.length > 100 ? 1 : 0.8,
    });
    const datasets = [
        bars('own work', own, seriesColour(0)),
        bars(
            'MPI and OpenMP, with waiting',
            row => Number(row[counter]) - own(row),
            colour('muted'),
        ),
    ];
    return {
        type: 'bar',
        data: {
            labels: rows.map(row => row[key]),
            datasets: datasets.filter(each => each.data.some(Boolean)),
        },
        options: {
            interaction: {mode: 'index', intersect: false},
            scales: {
                x: {stacked: true, title: {display: true, text: unit}, grid: {display: false}},
                y: axis(labelOf(counter), value => tickForm(scaled(value)), {stacked: true}),
            },
            plugins: {legend: {position: 'bottom'}},
        },
    };
}

/**
 * @param {string} unit
 * @param {string} key
 * @returns {?HTMLElement} Null unless there are several.
 */
function balanceCard(unit, key) {
    const table = view(`${unit}s`);
    const rows = table.rows.filter(row => row[key] !== null).sort((a, b) => a[key] - b[key]);
    if (rows.length < 2) return null;
    return make(
        'div.card',
        make('h3', `Work by ${unit}`),
        chart(`The work of each ${unit}. A table below has the figures.`, () =>
            balanceChart(rows, unit, key),
        ),
        runtimeShare() > 0 &&
            make('p.remark', 'Waiting evens out the totals. A click on the legend hides it.'),
        table.cut > 0 &&
            make('p.remark', `The ${exact(table.cut)} with the least work are left out.`),
    );
}

/**
 * @param {Table} table
 * @returns {Array<?Shown>}
 */
function withOwnWork(table) {
    const differs = table.rows.some(row => row[report.leading] !== row[`own_${report.leading}`]);
    return [...usualColumns(table), differs ? column(table, `own_${report.leading}`) : null];
}

/** @returns {number} The part of the leading counter that the MPI and OpenMP run-times have. */
function runtimeShare() {
    const runtimes = view('work').rows.filter(row => row.work !== 'own');
    const amount = runtimes.reduce((sum, row) => sum + Number(row[report.leading]), 0);
    return shareOf(amount, fieldsOf('totals')[report.leading]) ?? 0;
}

/** @returns {Child[]} */
function ranksSection() {
    const byRank = balanceCard('rank', 'rank');
    const hasSeveral = name => view(name).rows.length + view(name).cut > 1;
    return [
        !byRank &&
            make(
                'p.absent',
                'To compare MPI ranks, join their profiles with ',
                make('code', 'sonde merge'),
                '.',
            ),
        byRank ?? balanceCard('thread', 'id'),
        byRank && titledTable('ranks', withOwnWork),
        titledTable('imbalance'),
        foldedTable('function_imbalance'),
        runtimeShare() > 0 && titledTable('work'),
        hasSeveral('threads') && (byRank ? foldedTable : titledTable)('threads', withOwnWork),
        hasSeveral('processes') && foldedTable('processes', withOwnWork),
    ];
}
