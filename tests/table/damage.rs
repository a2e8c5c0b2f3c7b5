//! Memory under damaged and under long input, as the allocator sees it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::*;

/// The bytes that a thread holds, and the most that it has held.
#[derive(Clone, Copy)]
struct Memory {
    held: isize,
    peak: isize,
}

const NOTHING: Memory = Memory { held: 0, peak: 0 };

thread_local! {
    static MEMORY: Cell<Memory> = const { Cell::new(NOTHING) };
}

fn count(change: isize) {
    let before = MEMORY.get();
    let held = before.held + change;
    MEMORY.set(Memory { held, peak: before.peak.max(held) });
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// What came of reading a file.
struct Outcome {
    /// `None` if it was refused.
    rows: Option<usize>,
    /// The most bytes that were held.
    peak: isize,
}

/// Reads a file in chunks.
fn read_through(path: &Path, options: &ReadOptions) -> Outcome {
    MEMORY.set(NOTHING);
    let read = || {
        let mut reader = Reader::open(path, options).ok()?;
        let mut rows = 0;
        while let Some(table) = reader.next_chunk(500).ok()? {
            assert!(table.times().is_none_or(|times| times.len() == table.rows()));
            rows += table.rows();
        }
        Some(rows)
    };
    Outcome { rows: read(), peak: MEMORY.get().peak }
}

#[test]
fn damaged_files_give_errors_in_little_memory() {
    let mut random = fastrand::Rng::with_seed(1);
    let binary = "pump.xlsx types.parquet long.parquet matrix.npy labelled.npz types.npz record.mat compressed.mat";
    let mut samples = Vec::from_iter(binary.split(' ').map(|name| (name, std::fs::read(sample(name)).unwrap())));
    samples.push((".jsonl", r#"{"time":"2026-10-24T12:00+02:00","a":1.5,"b":true}"#.to_owned().into_bytes()));
    samples.push((".csv", b"time,tag,value\n10/24/2026 1:00 PM,a,1.5\n20261024T130000Z,b,2\n1792846800,a,3\n".into()));
    for (name, whole) in samples {
        let mut refused = 0;
        for case in 0..300 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                // Runs of high bytes make lengths huge.
                let at = random.usize(..bytes.len());
                let byte = if random.bool() { random.u8(..) } else { 0xff };
                bytes[at..].iter_mut().take(random.usize(1..5)).for_each(|old| *old = byte);
            }
            if case % 10 == 0 {
                bytes.truncate(random.usize(..bytes.len()));
            }
            let options = [ReadOptions::default(), between("1970-01-01", ""), transposed()];
            // The first two options get two cases in five each, and the last gets one.
            let Outcome { rows, peak } = read_through(file_as(name, bytes).path(), &options[case % 5 % 3]);
            assert!(peak < 32 << 20, "{name}, case {case}: {peak} bytes");
            refused += usize::from(rows.is_none());
        }
        assert!((30..300).contains(&refused), "{name}: {refused} refused");
    }
}

#[test]
fn a_header_cannot_claim_memory() {
    for shape in ["(200000000,)", "(99999999999, 99999999999)", "(0, 99999999999)"] {
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}");
        let bytes = [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes()].concat();
        let Outcome { rows, peak } = read_through(file_as(".npy", bytes).path(), &ReadOptions::default());
        assert!(rows.is_none() && peak < 1 << 20, "{shape}: {peak} bytes");
    }
}

#[test]
fn memory_does_not_grow_with_a_file_in_time_order() {
    type Line = fn(usize) -> String;
    let formats: [(&str, &str, Line); 3] = [
        (".csv", "time,a,b\n", |time| format!("{time},1.5,2.5\n")),
        (".csv", "time,tag,value\n", |time| format!("{time},a,1.5\n{time},b,2.5\n")),
        (".jsonl", "", |time| format!("{{\"time\":{time},\"a\":1.5}}\n")),
    ];
    for (name, header, line) in formats {
        let [short, long] = [10_000, 40_000].map(|rows| {
            let text = header.to_owned() + &(1_790_000_000..).take(rows).map(line).collect::<String>();
            let Outcome { rows: read, peak } = read_through(file_as(name, text).path(), &ReadOptions::default());
            assert_eq!(read, Some(rows));
            peak
        });
        assert!(long < short + 10_000, "{header}: {short} and then {long} bytes");
    }
}
