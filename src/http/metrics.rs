//! The statistics in Prometheus's text format. Each metric is declared beside its field of INFO.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::clock::Millis;
use crate::insight::{Distribution, Fields, Figure, Metric, Section};

pub fn render(sections: &[Section], started: Millis) -> String {
    let mut out = Exposition::default();
    for section in sections {
        out.add_fields(&section.fields, &[]);
    }
    let fields = sections.iter().flat_map(|it| it.fields.iter());
    let identity: Vec<_> = fields
        .filter(|it| it.is_instance_label)
        .map(|it| label(&it.name, &it.value.to_string()))
        .collect();
    out.add("redis_up", "Whether the server answers.", &[], 1.0);
    out.add("redis_instance_info", "What the server is.", &identity, 1.0);
    out.add(
        "redis_start_time_seconds",
        "When the server started.",
        &[],
        (started / 1000) as f64,
    );
    out.to_string()
}

/// Samples by metric name, as the format wants those of one metric together.
#[derive(Default)]
struct Exposition(BTreeMap<&'static str, Family>);

struct Family {
    help: &'static str,
    kind: &'static str,
    /// The lines for each set of labels, which may not repeat. Two error codes can look alike once
    /// made printable.
    samples: BTreeMap<Vec<String>, String>,
}

impl Exposition {
    fn add_fields(&mut self, fields: &Fields, outer: &[String]) {
        for field in fields.iter() {
            let own = field.labels.iter().map(|(name, value)| label(name, value));
            let labels = Vec::from_iter(outer.iter().cloned().chain(own));
            if let Figure::Record(fields) = &field.value {
                self.add_fields(fields, &labels);
            }
            for metric in &field.metrics {
                if let Figure::Distribution(distribution) = &field.value {
                    self.add_distribution(metric, &labels, distribution);
                } else if let Some(number) = field.value.number() {
                    self.add(metric.name, metric.help, &labels, number / metric.divisor);
                }
            }
        }
    }

    fn add(&mut self, name: &'static str, help: &'static str, labels: &[String], value: f64) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        let samples = &mut self.family(name, help, kind).samples;
        samples
            .entry(labels.into())
            .or_insert(line(name, labels, value));
    }

    fn add_distribution(&mut self, metric: &Metric, labels: &[String], it: &Distribution) {
        let (name, count) = (metric.name, it.count as f64);
        let (kind, point_name, point_label) = match it.is_histogram {
            true => ("histogram", format!("{name}_bucket"), "le"),
            false => ("summary", name.into(), "quantile"),
        };
        let points = it.points.iter().map(|(at, value)| (at.to_string(), *value));
        let mut lines = String::new();
        for (at, value) in points.chain(it.is_histogram.then(|| ("+Inf".into(), count))) {
            lines += &line(
                &point_name,
                &[labels, &[label(point_label, &at)]].concat(),
                value,
            );
        }
        lines += &line(&format!("{name}_sum"), labels, it.sum);
        lines += &line(&format!("{name}_count"), labels, count);
        self.family(name, metric.help, kind)
            .samples
            .insert(labels.into(), lines);
    }

    fn family(
        &mut self,
        name: &'static str,
        help: &'static str,
        kind: &'static str,
    ) -> &mut Family {
        let samples = BTreeMap::new();
        self.0.entry(name).or_insert(Family {
            help,
            kind,
            samples,
        })
    }
}

impl Display for Exposition {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (
            name,
            Family {
                help,
                kind,
                samples,
            },
        ) in &self.0
        {
            writeln!(out, "# HELP {name} {help}\n# TYPE {name} {kind}")?;
            samples
                .values()
                .try_for_each(|lines| out.write_str(lines))?;
        }
        Ok(())
    }
}

fn line(name: &str, labels: &[String], value: f64) -> String {
    match labels {
        [] => format!("{name} {value}\n"),
        _ => format!("{name}{{{}}} {value}\n", labels.join(",")),
    }
}

/// The statistics' texts have no backslash or line break, which leaves only the quote to escape.
fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", value.replace('"', "\\\""))
}
