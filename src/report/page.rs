//! The words of a report: the ranking of a fleet, and each asset's lead and events.

use super::Report;
use super::asset::{Asset, Listed, PageBudget};
use super::data::Charts;
use super::html::{self, counted, escape, grouped};
use crate::monitor::Origin;
use crate::table::Period;
use crate::{EventKind, Model};

/// The most assets that a page lists and opens.
const MOST_OPENED: usize = 1000;

const LEGEND: &[(&str, &str)] = &[
    ("line", "actual"),
    ("band", "expected, with its band"),
    ("event", "event"),
    ("alarm", "alarm, or blame"),
    ("ailing", "sensor event"),
    ("off", "off"),
];

/// An asset with its stream's number and name.
struct Ranked<'a> {
    stream: usize,
    name: &'a str,
    asset: &'a Asset,
}

pub(super) fn write(report: &Report, room: PageBudget, title: &str) -> String {
    let model = report.model();
    let streams = report.monitor.streams().zip(&report.assets).filter(|(_, asset)| asset.rows() > 0);
    let mut ranked: Vec<Ranked> = streams.map(|((stream, name), asset)| Ranked { stream, name, asset }).collect();
    ranked.sort_by(|a, b| a.asset.worse_first(b.asset));
    let mut body = match ranked.len() {
        0 => "<section class=\"lead quiet\"><h2>No rows</h2></section>".to_owned(),
        1 => String::new(),
        _ => ranking(&ranked, model),
    };
    ranked.truncate(MOST_OPENED);
    body.extend(ranked.iter().enumerate().map(|(rank, one)| article(rank, one, model)));
    body += &format!(
        "<section><h2>The model</h2><p>{}</p><details><summary>What its fit found</summary>{}</details></section>",
        escape(model.overview().join(" ")),
        html::list(&model.summary().notes),
    );
    let charts: Vec<Charts> =
        ranked.iter().map(|one| Charts::of(&report.monitor, one.stream, one.asset, room)).collect();
    html::page(title, &body, &charts, include_str!("page.js"))
}

/// The table of a fleet, the worst asset first.
fn ranking(ranked: &[Ranked], model: &Model) -> String {
    let line = |(rank, Ranked { name, asset, .. }): (usize, &Ranked)| {
        let worst = asset.listed.first().map_or("No event<td class=wide>".to_owned(), |worst| {
            let open = if worst.is_open { " <em>open</em>" } else { "" };
            format!("{}{open}<td class=wide>{}", escape(worst.event.summary(model)), place(&worst.event.start_origin))
        });
        format!(
            "<tr><td>{}<td class=name><a href=#asset-{rank}>{}</a><td class=says>{worst}<td class=wide>{}<td>{:.1}%",
            rank + 1,
            escape(if name.is_empty() { "(no name)" } else { name }),
            grouped(asset.events),
            100.0 * asset.alarm_share(),
        )
    };
    let troubled = ranked.iter().filter(|one| one.asset.events > 0).count();
    let cut = if ranked.len() > MOST_OPENED { format!(" The worst {MOST_OPENED} are listed.") } else { String::new() };
    format!(
        "<section class=\"lead{quiet}\"><h2>{headline}</h2><p>Events came from {troubled} of {assets}.{cut} \
         Choose an asset to open it.</p><div class=scroll><table id=assets><thead><tr><th>Rank<th>Asset<th>Worst event\
         <th class=wide>Since<th class=wide>Events<th>In alarm<tbody>{lines}</table></div></section>",
        quiet = if troubled == 0 { " quiet" } else { "" },
        headline = if troubled == 0 { "No asset has an event".to_owned() } else { headline(&ranked[0], model) },
        assets = counted(ranked.len() as u64, "asset"),
        lines = ranked.iter().take(MOST_OPENED).enumerate().map(line).collect::<String>(),
    )
}

/// The sentence of an asset's worst event.
fn headline(Ranked { name, asset, .. }: &Ranked, model: &Model) -> String {
    let sentence = asset.listed.first().map_or("No event".to_owned(), |worst| worst.event.summary(model));
    escape(if name.is_empty() { sentence } else { format!("{name}: {sentence}") })
}

/// All about one asset. The script shows one at a time.
fn article(rank: usize, ranked: &Ranked, model: &Model) -> String {
    let asset = ranked.asset;
    format!(
        "<article id=asset-{rank} tabindex=-1{hidden}><section class=\"lead{quiet}\"><h2>{headline}</h2>\
         <div class=figures>{figures}</div></section><div class=beside><section class=charts>\
         <button class=whole>Whole run</button><h2 class=shown></h2><p class=\"hint detail\"></p><div class=plots></div>\
         {legend}</section><section><h2>Events, the worst first</h2>{events}<p class=hint>{totals}</p></section></div>\
         </article>",
        hidden = if rank > 0 { " hidden" } else { "" },
        quiet = if asset.events == 0 { " quiet" } else { "" },
        headline = headline(ranked, model),
        figures = figures(asset, model),
        legend = html::legend(LEGEND, model.mode_shares().len()),
        events = events(asset, model),
        totals = totals(asset),
    )
}

/// Since when, and how bad.
fn figures(asset: &Asset, model: &Model) -> String {
    let figure = |label: &str, value: String| format!("<div>{label}<b>{value}</b></div>");
    let normal = format!("Rows in alarm ({}% is normal)", (100.0 * model.config().false_alarms) as f32);
    let alarms = figure(&normal, format!("{:.1}%", 100.0 * asset.alarm_share()));
    let Some(worst) = asset.listed.first() else { return alarms };
    let until = if worst.is_open { "<em>still open</em>".to_owned() } else { place(&worst.event.end_origin) };
    [
        figure("Since", place(&worst.event.start_origin)),
        figure("Until", until),
        figure("For", length(worst, model)),
        figure("At its worst", height(worst)),
        alarms,
    ]
    .concat()
}

fn events(asset: &Asset, model: &Model) -> String {
    let choice = |listed: &Listed| {
        let event = &listed.event;
        let suspects = event
            .suspects()
            .into_iter()
            .map(|suspect| format!("{} {:.0}%", escape(&model.sensors()[suspect.sensor].name), 100.0 * suspect.share));
        format!(
            "<li><button><span>{summary}</span>{open}<small>Event {number}, from {start} for {length}; {height}</small>\
             <small>{suspects}</small></button>",
            summary = escape(event.summary(model)),
            open = if listed.is_open { " <em>open</em>" } else { "" },
            number = event.number,
            start = place(&event.start_origin),
            length = length(listed, model),
            height = height(listed),
            suspects = suspects.collect::<Vec<_>>().join(" · "),
        )
    };
    let choices = format!("<ol class=choices>{}</ol>", asset.listed.iter().map(choice).collect::<String>());
    match asset.listed.len() as u64 {
        0 => format!("<p>None. One opens after {} in a row.</p>", counted(model.config().on_delay as u64, "alarm")),
        all if all == asset.events => choices,
        some => {
            format!("{choices}<p class=hint>The {some} worst of {}; the charts mark all.</p>", grouped(asset.events))
        }
    }
}

fn totals(asset: &Asset) -> String {
    let first = asset.steps.all.first().map(|step| Origin { row: step.number as u64, time: Some(step.time.clone()) });
    format!(
        "{} from {} to {}: {} off, {} with missing values.",
        counted(asset.rows(), "row"),
        place(&first.unwrap_or_default()),
        place(&asset.last),
        grouped(asset.off_rows),
        grouped(asset.incomplete_rows),
    )
}

/// A row by its time, or else by its number.
fn place(Origin { row, time }: &Origin) -> String {
    time.as_ref().filter(|time| !time.is_empty()).map_or_else(|| format!("row {}", grouped(*row)), escape)
}

/// How long an event's rows last at the model's pace.
fn length(listed: &Listed, model: &Model) -> String {
    let has_times = listed.event.start_origin.time.is_some();
    let period = model.recipe().dated_period().filter(|_| has_times);
    let time = period.and_then(|period| period.scaled(listed.length() as f64));
    time.map_or_else(|| counted(listed.length(), "row"), Period::roughly)
}

fn height(Listed { event, .. }: &Listed) -> String {
    match event.kind {
        EventKind::Sensor => "a sensor fault".to_owned(),
        EventKind::Limit => "past a hard limit".to_owned(),
        EventKind::Process if event.peak < 10.0 => format!("{:.1} times the limit", event.peak),
        EventKind::Process if event.peak < 1e6 => format!("{} times the limit", grouped(event.peak.round() as u64)),
        EventKind::Process => "over a million times the limit".to_owned(),
    }
}
