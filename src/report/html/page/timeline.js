/* The working set over time, with its peaks and the phases. */

/**
 * @param {string} unit
 * @param {number} min
 * @param {number} max
 * @returns {object}
 */
function timeAxis(unit, min, max) {
    const label = value => ((max - min) * 30 < max ? exact(value) : tickForm(scaled(value)));
    return axis(unit, label, {min, max});
}

/**
 * @param {Row} peak
 * @returns {string}
 */
function peakChange(peak) {
    const bytes = pages => size(Number(pages) * fieldsOf('working_set_overview').page_bytes);
    const verb = peak.sign > 0 ? 'rose' : 'fell';
    return `${peak.series} ${verb} from ${bytes(peak.level)} to ${bytes(peak.pages)}`;
}

/**
 * @param {Table} table
 * @returns {Array<?Shown>}
 */
function peakColumns(table) {
    return [
        column(table, 't', 'at instruction'),
        {label: 'change', type: 'word', value: peakChange},
        {label: 'in', type: 'name', value: peak => peak.stack[0]?.function},
        {label: 'line', type: 'name', value: peak => peak.stack[0] && placeOf(peak.stack[0])},
        {label: 'called from', type: 'name', value: peak => peak.stack[1]?.function},
    ];
}

/**
 * @param {?Table} peaks
 * @returns {object[]}
 */
function workingSetDatasets(peaks) {
    const pageBytes = fieldsOf('working_set_overview').page_bytes,
        {samples} = report.working_set;
    const line = (label, field, ink) => ({
        label,
        borderColor: ink,
        backgroundColor: ink,
        showLine: true,
        borderWidth: 1.25,
        pointRadius: samples.length < 60 ? 2 : 0,
        data: samples.map(sample => ({x: Number(sample[0]), y: Number(sample[field]) * pageBytes})),
    });
    const marks = {
        label: 'peaks',
        backgroundColor: colour('ink'),
        pointStyle: 'triangle',
        pointRadius: 4,
        order: -1,
        data:
            peaks?.rows.map(peak => ({
                x: Number(peak.t),
                y: Number(peak.pages) * pageBytes,
                peak,
            })) ?? [],
    };
    return [
        line('data', 2, seriesColour(0)),
        line('code', 1, seriesColour(1)),
        ...(marks.data.length ? [marks] : []),
    ];
}

/**
 * @param {{raw: any, dataset: any}} item
 * @returns {string}
 */
function sampleHint({raw, dataset}) {
    const text = raw.peak
        ? `${peakChange(raw.peak)} in ${raw.peak.stack[0]?.function ?? '(unknown)'}`
        : `${dataset.label}: ${size(raw.y)}`;
    return `${text} at instruction ${exact(raw.x)}`;
}

/**
 * @param {?Table} peaks
 * @param {boolean} hasPhases
 * @returns {object}
 */
function workingSetChart(peaks, hasPhases) {
    const datasets = workingSetDatasets(peaks),
        start = Number(report.analyses['working-set'].start);
    const isOfThread = fieldsOf('working_set_overview').thread !== null;
    const highest = datasets.flatMap(each => each.data).reduce((most, {y}) => Math.max(most, y), 1);
    const y = axis('working set', value => tickForm(size(value)), {
        min: 0,
        suggestedMax: 1.05 * highest,
    });
    y.ticks.stepSize = 2 ** Math.ceil(Math.log2(highest / 7));
    return {
        type: 'scatter',
        data: {datasets},
        plugins: hasPhases ? [phaseStrip(phaseStays(start))] : [],
        options: {
            layout: {padding: {top: hasPhases ? STRIP_HEIGHT + 12 : 0}},
            interaction: {mode: 'nearest', intersect: false},
            scales: {
                x: timeAxis('instructions', isOfThread ? 0 : start, datasets[0].data.at(-1).x),
                y,
            },
            plugins: {
                legend: {position: 'bottom', labels: {usePointStyle: true}},
                tooltip: {callbacks: {label: sampleHint}},
            },
        },
    };
}

/** @returns {string} */
function workingSetRemark() {
    const setup = fieldsOf('working_set_overview'),
        {samples, stored} = report.working_set;
    return (
        `Pages of ${size(setup.page_bytes)} touched in the last ${exact(setup.tau)} instructions` +
        (setup.thread === null ? '' : ` of thread ${setup.thread}`) +
        `, sampled every ${exact(setup.every)} ` +
        `(${several(setup.sample_count, 'sample')}). ` +
        (samples.length < stored
            ? `The chart is thinned to ${exact(samples.length)} of them, which include the ` +
              'highest and lowest of every thousandth of the run.'
            : '')
    );
}

/** @returns {boolean} Whether the phases and the working set count the same time. */
function shareTimeAxis() {
    const {phases, 'working-set': workingSet} = report.analyses;
    return (
        phases.process === workingSet.process &&
        fieldsOf('working_set_overview').thread === null &&
        fieldsOf('phases_settings').interval_unit === 'instructions'
    );
}

/** @returns {Child[]} */
function timelineSection() {
    const hasSamples = report.working_set?.samples.length > 0,
        hasPhases = report.phases?.stays.length > 0;
    const together = hasSamples && hasPhases && shareTimeAxis(),
        peaks = readTable(report.working_set?.peaks);
    view('phases_list')?.rows.sort((a, b) => b.share - a.share);
    return [
        absence('working-set', 'the working set and its peaks'),
        absence('phases', 'the phases'),
        report.analyses['working-set'].state === 'present' &&
            !hasSamples &&
            make('p.absent', 'No sample was taken.'),
        report.phases &&
            !hasPhases &&
            make('p.absent', 'The run is shorter than one interval of the phases.'),
        hasSamples &&
            make(
                'div.card',
                heading('h3', 'Working set', report.analyses['working-set'].marks),
                chart(
                    'The working set over time. The tables below have its statistics and peaks.',
                    () => workingSetChart(peaks, together),
                ),
                together && phaseLegend(),
                make('p.remark', workingSetRemark(), ' ', together && phasesRemark()),
            ),
        hasPhases &&
            !together &&
            make(
                'div.card',
                heading('h3', 'Phases over time', report.analyses.phases.marks),
                phasesAlone(),
                phaseLegend(),
                make('p.remark', phasesRemark()),
            ),
        titledTable('phases_list', phaseColumns),
        peaks?.rows.length > 0 &&
            withAttributes(
                make(
                    'div',
                    heading('h3', 'Peaks, the tallest first', peaks.marks),
                    new SortableTable(peaks, peakColumns(peaks)).element,
                ),
                {id: 'peaks'},
            ),
        foldedTable('working_set_statistics'),
        view('working_set_processes')?.rows.length > 1 && foldedTable('working_set_processes'),
        foldedTable('working_set_stacks', table =>
            peakColumns(table).filter(each => each.label !== 'change'),
        ),
    ];
}
