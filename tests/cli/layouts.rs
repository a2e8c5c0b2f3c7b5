//! The layouts of historians and loggers. Each must give the model and the verdicts of a plain table.

use crate::feeds::*;
use crate::support::{Folder, rows};

/// Writes rows as one kind of source does.
type Layout = fn(&[Sample]) -> String;

/// A time in UTC.
fn iso(time: String) -> String {
    time.replace(' ', "T") + "Z"
}

const ANNOTATIONS: &str = "#group,false,false,true,true,false,false,true,true,true\n\
    #datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string\n\
    #default,_result,,,,,,,,\n";
const RANGE: &str = "2026-06-01T00:00:00Z,2026-06-09T00:00:00Z";

/// A query's result, sorted by tag, with the range of the query in every line.
fn three_times(samples: &[Sample]) -> String {
    lines(",result,table,_start,_stop,_time,_value,_field,_measurement,unit", by_tag(melted(samples, 0)), |reading| {
        format!(
            ",,{},{RANGE},{},{},{},pumps,P7",
            reading.sensor,
            iso(reading.time()),
            cell(reading.value),
            reading.name()
        )
    })
}

const LAYOUTS: [(&str, Layout); 16] = [
    ("an operator panel's log", |samples| {
        lines(r#""VarName";"TimeString";"VarValue";"Validity";"Time_ms""#, melted(samples, 0), |reading| {
            let time = reading.time();
            let local = format!("{}.{}.{} {}", &time[8..10], &time[5..7], &time[..4], &time[11..]);
            // The panel counts millionths of a day since 1900, as spreadsheets count days.
            let days = format!("{:.4}", 46_175e6 + reading.milliseconds as f64 / 86.4);
            format!(
                "\"{}\";\"{local}\";{};1;{}",
                reading.name(),
                cell(reading.value).replace('.', ","),
                days.replace('.', ",")
            )
        })
    }),
    ("a historian's query", |samples| {
        lines(
            "DateTime,TagName,Value,vValue,Quality,QualityDetail,OPCQuality,wwTagKey",
            melted(samples, 0),
            |reading| {
                let value = cell(reading.value);
                format!(
                    "{}.0000000,{},{value},{value},0,192,192,{}",
                    reading.time(),
                    reading.name(),
                    31 + reading.sensor
                )
            },
        )
    }),
    ("entities with times of their own", |samples| {
        let line = |reading: Reading| format!("{},{},{}", reading.name(), cell(reading.value), iso(reading.time()));
        lines("entity_id,state,last_changed", by_tag(melted(samples, 999)), line)
    }),
    ("a long table under names that say nothing", |samples| {
        lines("a,b,c,d,e", melted(samples, 0).into_iter().zip(7000..), |(reading, id)| {
            format!(
                "{id},{},{},{},{}",
                reading.name(),
                10.5 * reading.sensor as f64,
                cell(reading.value),
                reading.time()
            )
        })
    }),
    ("three columns of times", three_times),
    ("the same with annotations", |samples| ANNOTATIONS.to_owned() + &three_times(samples)),
    ("a wide table with annotations", |samples| {
        let header = format!("{ANNOTATIONS},result,table,_start,_stop,_time,_measurement,{}", NAMES.join(","));
        let line = |sample: &Sample| format!(",,0,{RANGE},{},pumps,{}", iso(sample.time()), sample.cells(","));
        lines(&header, samples, line)
    }),
    ("a column of times for each tag", |samples| {
        let readings = by_tag(melted(samples, 999));
        lines(&NAMES.map(|name| format!("Time,{name}")).join(","), 0..samples.len(), |row| {
            let pair = |tag: &[Reading]| format!("{},{}", tag[row].time(), cell(tag[row].value));
            readings.chunks(samples.len()).map(pair).collect::<Vec<_>>().join(",")
        })
    }),
    ("a wide table with one reading a line", |samples| {
        lines(&format!("time,{}", NAMES.join(",")), melted(samples, 999), |reading| {
            let [before, after] = [reading.sensor + 1, NAMES.len() - 1 - reading.sensor].map(|count| ",".repeat(count));
            format!("{}{before}{}{after}", reading.time(), cell(reading.value))
        })
    }),
    ("a logger's records", |samples| {
        let header = format!(
            "\"TOA5\",\"Weir\",\"CR300\",\"1111\"\n\"TIMESTAMP\",\"RECORD\",{}\n\"TS\",\"RN\"{}\n\"\",\"\"{}",
            NAMES.join(","),
            ",\"bar\"".repeat(8),
            ",\"Avg\"".repeat(8)
        );
        lines(&header, samples.iter().zip(0..), |(sample, record)| {
            format!("\"{}\",{record},{}", sample.time(), sample.cells(","))
        })
    }),
    ("years first, with two digits", |samples| {
        let line = |sample: &Sample| format!("{},{}", sample.time()[2..].replace('-', "/"), sample.cells(","));
        lines(&format!("Date Time,{}", NAMES.join(",")), samples, line)
    }),
    ("units in the cells", |samples| {
        let line = |sample: &Sample| format!("{},{} °C", sample.time(), sample.cells(" bar,"));
        lines(&format!("\u{feff}\"Time\",{}", NAMES.join(",")), samples, line)
    }),
    ("settings above the table, and a column for remarks", |samples| {
        let settings = "Test rig\t\nWriter_Version\t2\nDate\t2026/06/02\n***End***\t\n\t\nChannels\t8\n".to_owned();
        let header = format!("{settings}Samples{}\t\nDelta_X{}\t\n", "\t600".repeat(8), "\t60.000".repeat(8));
        let line = |sample: &Sample| format!("{:.6}\t{}", sample.milliseconds as f64 / 1e3, sample.cells("\t"));
        lines(&format!("{header}X_Value\t{}\tComment", NAMES.join("\t")), samples, line)
    }),
    ("nested JSON", |samples| {
        lines("", samples, |sample| {
            format!(
                r#"{{"fields": {{{}}}, "name": "pumps", "tags": {{"unit": "P7"}}, "timestamp": {}}}"#,
                sample.members(),
                sample.unix_time()
            )
        })
    }),
    ("lists of readings in JSON", |samples| {
        lines("", samples, |sample| {
            let reading = |(name, value)| format!(r#"{{"id": "{name}", "v": {value:.3}, "q": true}}"#);
            let readings: Vec<String> = NAMES.iter().zip(&sample.values).map(reading).collect();
            format!(r#"{{"values": [{}], "timestamp": {}000}}"#, readings.join(", "), sample.unix_time())
        })
    }),
    ("a last line that is half written", |samples| wide(samples) + "2026-06-09 01:00:00,50.1"),
];

fn layout(name: &str) -> Layout {
    let (_, layout) = LAYOUTS.into_iter().find(|(own_name, _)| *own_name == name).unwrap();
    layout
}

#[test]
fn every_layout_is_fitted_and_scored_as_a_plain_table_is() {
    let training = history(1000, 1, 60);
    let control = Folder::fitted(&wide(&training), "");
    let expected = control.detect(&wide(&faulty(2)), "").rows();
    assert_finds_the_fault(&expected);
    for (name, layout) in LAYOUTS {
        println!("{name}");
        let text = layout(&faulty(2));
        assert_same_verdicts(&control.detect(&text, "").rows(), &expected);
        let own = Folder::fitted(&layout(&training), "");
        let model: serde_json::Value = serde_json::from_str(&own.succeed("inspect model --json")).unwrap();
        assert_eq!(model["sensors"].as_array().unwrap().len(), NAMES.len());
        assert_same_verdicts(&own.detect(&text, "").rows(), &expected);
    }
}

#[test]
fn a_hole_in_one_tag_is_missing_and_no_event() {
    let folder = Folder::fitted(&three_times(&history(1000, 1, 60)), "");
    let mut samples = history(200, 2, 60);
    samples[98..118].iter_mut().for_each(|sample| sample.values[PRESSURE] = f64::NAN);
    let found = folder.detect(&three_times(&samples), "").rows();
    let missing: Vec<usize> = (1..=200).filter(|row| found[row - 1]["status"] == "missing").collect();
    assert_eq!(missing, Vec::from_iter(99..=118));
    assert_same_verdicts(&found, &folder.detect(&wide(&samples), "").rows());
}

#[test]
fn a_record_number_never_alarms() {
    let logger = layout("a logger's records");
    let folder = Folder::fitted(&logger(&history(1500, 1, 60)), "--rows 1-250");
    let found = rows(&folder.succeed("detect model train.csv"));
    assert!(found.iter().all(|row| row["sensor_1"] != "RECORD"));
    assert!(found[1250..].iter().filter(|row| row["alarm"] == "1").count() < 25);
}

#[test]
fn dates_are_read_in_the_order_that_gives_an_even_pace() {
    let year_first = layout("years first, with two digits");
    let folder = Folder::fitted(&year_first(&history(300, 1, 7200)), "");
    assert!(rows(&folder.succeed("detect model train.csv")).iter().all(|row| row["status"] != "gap"));
    assert!(folder.watch(&folder.read("train.csv"), "").rows().iter().all(|row| row["status"] != "gap"));
}

#[test]
fn units_and_states_are_remembered() {
    let text = |samples: &[Sample], unit: &str, valve: &dyn Fn(usize) -> &'static str| {
        lines("time,Feed,Pressure,Valve,Operator", samples.iter().enumerate(), |(row, sample)| {
            let operator = ["Kim", "Lee"][row / 480 % 2];
            format!(
                "{},{:.3},{:.3} {unit},{},{operator}",
                sample.time(),
                sample.values[0],
                sample.values[1],
                valve(row)
            )
        })
    };
    let folder = Folder::fitted(&text(&history(1000, 1, 60), "bar", &|row| ["OPEN", "CLOSED"][row / 7 % 2]), "");
    let model = folder.succeed("inspect model");
    assert!(model.contains("Pressure [bar]") && model.contains("| Valve") && !model.contains("| Operator"), "{model}");
    // A file with one of the words alone is read by the model's two.
    let later = history(20, 2, 60);
    for (word, number) in [("closed", "0"), ("Open", "1")] {
        let expected = folder.detect(&text(&later, "bar", &|_| number), "").rows();
        assert_same_verdicts(&folder.detect(&text(&later, "bar", &|_| word), "").rows(), &expected);
        assert_same_verdicts(&folder.watch(&text(&later, "bar", &|_| word), "").rows(), &expected);
    }
    folder
        .detect(&text(&later, "psi", &|_| "OPEN"), "")
        .fails(r#""Pressure" is in "psi", but the model learnt it in "bar""#);
}

#[test]
fn a_model_remembers_how_its_file_was_laid_out_but_takes_others() {
    let across = |samples: &[Sample]| {
        lines("", 0..3, |sensor| samples.iter().map(|sample| cell(sample.values[sensor])).collect::<Vec<_>>().join(" "))
    };
    let folder = Folder::fitted(&across(&history(300, 1, 60)), "--transpose");
    let later = history(40, 2, 60);
    let down = lines("", &later, |sample| sample.values[..3].iter().copied().map(cell).collect::<Vec<_>>().join(" "));
    let expected = folder.detect(&down, "").rows();
    assert_eq!(expected.len(), 40);
    assert_same_verdicts(&folder.detect(&across(&later), "").rows(), &expected);
}

#[test]
fn a_column_of_labels_is_heeded_without_being_named() {
    let labelled = |is_faulty: fn(usize) -> bool| {
        lines(&format!("time,{},anomaly", NAMES.join(",")), faulty(1).iter().enumerate().take(450), |(row, sample)| {
            format!("{},{},{}", sample.time(), sample.cells(","), u8::from(is_faulty(row)))
        })
    };
    let guessed = Folder::fitted(&labelled(|row| row >= 300), "");
    let named = Folder::fitted(&labelled(|row| row >= 300), "--label anomaly");
    assert_eq!(guessed.succeed("inspect model"), named.succeed("inspect model"));
    assert!(guessed.succeed("inspect model").contains(" of 450 rows"));
    guessed.write("inverse.csv", labelled(|row| row < 300));
    guessed.feed("fit inverse.csv --method pca -o other", "").says("not heeded");
}
