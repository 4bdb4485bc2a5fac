/* What limits the hottest loops, in words. */

const MOST_VERDICTS = 5;
const LEAST_HOT_SHARE = 0.02;

/** @typedef {{row: Row, detail: any}} Loop  The detail is from loops.c. */

const loopsInFull = readTable(report.loops?.table);

/** @type {Loop[]} The first ones, by falling share. A loop's id is its index plus one. */
const detailedLoops =
    loopsInFull?.rows.map((row, index) => ({row, detail: report.loops.details[index]})) ?? [];

/** @returns {Loop[]} */
function hotLoops() {
    return detailedLoops.filter(({detail}) => detail.share >= LEAST_HOT_SHARE);
}

/** @returns {string} Those of the analyses that the loops draw on. */
function loopMarks() {
    const prediction = fieldsOf('prediction') ?? {};
    return ['estimate', 'slice', 'cut_short', 'approximate']
        .filter(mark => prediction[mark])
        .map(labelOf)
        .join();
}

/**
 * @param {?string} bound
 * @returns {?HTMLElement}
 */
function boundBadge(bound) {
    return bound ? make(`span.bound.bound-${bound}`, `bound: ${bound}`) : null;
}

/**
 * @param {Row} row
 * @returns {string[]}
 */
function caveatsOf(row) {
    const isUnseen = !row.traffic && detailedLoops.some(loop => loop.row.traffic);
    return [
        row.traffic_scaled &&
            'Its misses are scaled from the accesses that were analysed. ' +
                'A slice starts with empty caches, so a short one has too many.',
        isUnseen && 'The analyses saw little or none of it, so its accesses are taken to hit L1.',
        ...row.caveats.map(caveat => caveat.text),
    ].filter(Boolean);
}

/**
 * @param {Row} row
 * @returns {HTMLElement[]}
 */
function adviceAndCaveats(row) {
    return [
        ...row.advice.map(advice => make('p.advice', make('b', 'Advice: '), advice.text)),
        ...caveatsOf(row).map(text => make('p.caveat', make('b', 'Caveat: '), text)),
    ];
}

/**
 * @param {Loop} loop
 * @returns {HTMLElement} Its sentence, with the place as a link.
 */
function verdictSentence({row, detail}) {
    const place = word(detail.place);
    const sentence =
        row.sentence ??
        `${place}: ${percent(detail.share)} of instructions; ${scaled(row.iterations)} iterations` +
            (row.flops ? `, ${scaled(row.flops)} flops` : '');
    const named = sentence.startsWith(place) ? place : '';
    const link = withAttributes(make('a', make('bdi', named)), {href: `#loop-${row.id}`});
    link.addEventListener('click', () => goToLoop(row.id));
    return make('p.sentence', named && link, `${sentence.slice(named.length)}.`);
}

/**
 * @param {Loop} loop
 * @returns {HTMLElement}
 */
function verdictItem(loop) {
    const {row, detail} = loop;
    const name =
        row.file && withAttributes(make('bdi.function', row.function), {title: row.function});
    return make(
        'li',
        make('div.title', withBar(make('span.share'), detail.share), name, boundBadge(row.bound)),
        verdictSentence(loop),
        adviceAndCaveats(row),
    );
}

/**
 * @param {number} share
 * @returns {string}
 */
function outsideRemark(share) {
    const hot = view('outside_loops').rows.filter(row => row.predicted_share >= LEAST_HOT_SHARE);
    const named = hot
        .slice(0, 3)
        .map(row => `${shortened(row.function, 60)} (${percent(row.predicted_share)})`);
    const where = named.length ? `, most of all in ${named.join(', ')}` : '';
    return `Code outside loops has ${percent(share)}${where}.`;
}

/**
 * @param {number} shown  How many loops have a verdict above.
 * @returns {Child[]}
 */
function predictionRemarks(shown) {
    const prediction = fieldsOf('prediction');
    if (!report.loops.roofs)
        return [make('p.remark', 'LLVM IR has no cycles, so no time is predicted.')];
    if (!prediction.predicted_seconds) return [];
    const outside = prediction.outside_loops_share;
    const others =
        1 -
        outside -
        detailedLoops.slice(0, shown).reduce((sum, {detail}) => sum + detail.share, 0);
    return [
        make(
            'p.remark',
            others >= LEAST_HOT_SHARE &&
                `${shown ? 'Other loops' : 'Loops'} have ${percent(others)}. `,
            outside >= LEAST_HOT_SHARE && outsideRemark(outside),
        ),
        make(
            'p.remark',
            'Times leave out system calls and mispredicted branches, and are predictions for ' +
                `${prediction.arch} (${prediction.arch_source}). ` +
                `Machine: ${prediction.machine}.`,
        ),
        prediction.assumption && make('p.remark', prediction.assumption),
    ];
}

/** @returns {Child[]} */
function verdictList() {
    if (!report.loops) {
        return [
            make(
                'p.absent',
                'The trace lacks instructions, or their encodings; ',
                make('code', 'sonde analyze --binary'),
                ' can supply them.',
            ),
        ];
    }
    const hot = hotLoops().slice(0, MOST_VERDICTS);
    return [
        hot.length
            ? make('ol.verdicts', hot.map(verdictItem))
            : make('p.absent', 'No loop is hot.'),
        ...predictionRemarks(hot.length),
    ];
}

/** @returns {HTMLElement} */
function verdictsCard() {
    return withAttributes(
        make('div.card', heading('h3', 'Hot loops', loopMarks()), verdictList()),
        {id: 'verdicts'},
    );
}
