//! Input that is read as it is written.

use std::io::{self, Read};
use std::sync::mpsc;

use foreshock::table::MAX_LINE_BYTES;

use crate::*;

/// A stream that fails the test where a pipe would block.
struct Feed {
    writes: mpsc::Receiver<&'static str>,
    unread: &'static [u8],
}

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            self.unread = self.writes.try_recv().expect("the reader waits for more than the row").as_bytes();
        }
        self.unread.read(buffer)
    }
}

/// The rows 3,4 and 5,6 as a long table, among other lines.
const LONG: &str = "2,a,3,ok\n2,c,9,ok\n2,b,4,ok\n3,a,5,ok\nnoise\n3,b,6,ok\n4,a,7,ok\n";

#[test]
fn a_live_reader_waits_for_no_more_than_the_row() {
    for (options, first, values, next) in [
        (ReadOptions::default(), "a,b\n1,2\n", [1.0, 2.0], "3,4\n5,6\n7,"),
        (named(&["a", "b"]), "a,b\r\n1,2\r", [1.0, 2.0], "\n3,4\r\n\r\n5,6\r\n\r\n"),
        (named(&["a", "b"]), "a,b\nBad,Bad\n", [NAN, NAN], "3,4\n5,6\n"),
        (named(&["a", "b"]), "a,b\n1\n", [NAN, NAN], "3,4\n5,6\n"),
        (named(&["a", "b"]), "Pump 3\ntime;b;a\n;m;m\n12:00;Bad;Idle\n", [NAN, NAN], "12:01;4;3,0\n12:02;6;5\n"),
        (named(&["1", "2"]), "  1.5  2.5\n", [1.5, 2.5], "3 4\n5 6\n"),
        (named(&["a", "b"]), "\n{\"b\":2}\n", [NAN, 2.0], "{\"a\":3,\"b\":4}\n{\"a\":5,\"b\":6}\n\n{\"a\""),
        (named(&["a", "b"]), "time,tag,value,quality\n1,b,2,ok\n1,a,1,ok\n", [1.0, 2.0], LONG),
        (named(&["1", "2"]), "Bad,2\n", [NAN, 2.0], "3,4\n5,6\n"),
    ] {
        let (send, receive) = mpsc::channel();
        send.send(first).unwrap();
        let mut reader = Reader::live(Feed { writes: receive, unread: &[] }, "input", &options).unwrap();
        assert_eq!(present(reader.next_chunk(100).unwrap().unwrap().values()), present(&values), "{first:?}");
        send.send(next).unwrap();
        let chunk = reader.next_chunk(100).unwrap().unwrap();
        assert_eq!((chunk.first_row(), chunk.values()), (2, &[3.0, 4.0, 5.0, 6.0][..]), "{first:?}");
    }
}

#[test]
fn a_bad_line_does_not_end_a_live_stream() {
    for bad in ["12:01,3", "12:01,3,4,5", "12:01,\"3,4", "12:01,3,\"1,234\"", "\0\0", &"9".repeat(2 * MAX_LINE_BYTES)] {
        let chunks = live(format!("time,a,b\n12:00,1,2\n{bad}\n12:02,5,6\n"), &named(&["a", "b"])).unwrap();
        assert_eq!(joined(&chunks), present(&[1.0, 2.0, NAN, NAN, 5.0, 6.0]));
        assert_eq!(chunks[1].times().unwrap(), [""]);
        assert_noted(&chunks[1], "line 3");
    }
}

#[test]
fn a_feed_is_followed_when_its_header_comes_again_with_another_separator() {
    for later in [
        "time;a;b\n12:01;3,5;4\n12:02;5,125;6\n",
        "time\tb\ta\n12:01\t4\t3.5\n12:02\t6\t5.125\n",
        "time a b\n12:01 3.5 4\ntime,a,b\n12:02,5.125,6\n",
        // The rows need not follow the header.
        "time;a;b\n12:01,3.5,4\n12:02,5.125,6\n",
    ] {
        let chunks = live(format!("time,a,b\n12:00,1.5,2\n{later}"), &named(&["a", "b"])).unwrap();
        assert_eq!(joined(&chunks), present(&[1.5, 2.0, 3.5, 4.0, 5.125, 6.0]), "{later:?}");
    }
}

#[test]
fn another_separator_leaves_the_decimal_mark_to_be_shown_again() {
    let chunks = live("a,b\n1,2\n1.5,2\na;b\n1,234;4\n5,5;6\n", &named(&["a", "b"])).unwrap();
    assert_eq!(joined(&chunks), present(&[1.0, 2.0, 1.5, 2.0, NAN, NAN, 5.5, 6.0]));
    assert_noted(&chunks[2], "could mark decimals or thousands");
}

#[test]
fn many_bad_lines_of_one_kind_get_few_notes() {
    let text = format!("a,b\n1,2\n{}\"3,4\n5,6\n", "3,4,5\n".repeat(2000));
    let chunks = live(text, &named(&["a", "b"])).unwrap();
    assert_eq!(chunks.len(), 2003);
    let notes = all_notes(&chunks);
    let lines: Vec<&str> = notes.iter().map(|note| note.split(' ').nth(1).unwrap()).collect();
    assert_eq!(lines, ["3", "4", "5", "12", "102", "1002", "2003"], "{notes:?}");
    assert!(notes[5].contains("1000 such lines so far") && notes[6].contains("a quote opens"), "{notes:?}");
}
