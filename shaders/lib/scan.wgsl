// What the innovation scan's kernels share. They work on unit residuals, a column for each.

// The rows in a block.
const BLOCK = 16u;
// Within a block, a residual counts as at most this many deviations, so that one spike cannot fill a long window.
const CLIP = 4.0;
// Beyond this it alarms by itself and is left out of blocks, so that a wild reading is forgotten at once.
const WILD = 100.0;

// The rows of `scales`: the variance of a scaled sum of four residuals, the heaviness of their tails, and then a
// discount for each kind of test.
const SLOW = 0u;
const BURST = 1u;
const DISCOUNTS = 2u;

// The parts of `brief`: the best test on the last rows, the plain sum of the block, and how well a change in this
// residual alone would explain the block.
const LATEST = 0u;
const TOTAL = 1u;
const ALONE = 2u;

// The parts of `evidence`: the best test within one block, the best of all, the log likelihood ratios that what the
// long windows found is still going on and that it has ended, and the best test for a shifted mean.
const NEAR = 0u;
const FAR = 1u;
const GOING = 2u;
const ENDED = 3u;
const SHIFTED = 4u;
