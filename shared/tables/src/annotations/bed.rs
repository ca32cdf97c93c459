//! BED intervals, which count from 0 and leave out their end, and bedGraph, which gives each a value.

use std::{collections::BTreeSet, ops::Range};

use super::{
    AnnotationFault, AnnotationFile, FileName, MAX_ANNOTATIONS, Places, Values, places::Spellings,
};
use crate::{
    Fault, FileError,
    cell::number,
    lines::{Delimiter, Lines, coordinate},
    some_of,
};

/// The chromosome, the start and the end.
type Interval<'a> = (&'a str, u64, u64);

/// Reads a file's lines in turn.
#[derive(Default)]
pub(crate) struct Intervals {
    /// That of the last interval.
    delimiter: Option<Delimiter>,
}

/// One annotation.
struct Track {
    name: String,
    is_graph: bool,
    intervals: usize,
    /// The places of the variants in each interval that has any, and its value.
    covered: Vec<(Range<usize>, f32)>,
}

pub(super) fn read(
    lines: Lines,
    name: FileName,
    places: &Places,
) -> Result<AnnotationFile, FileError> {
    let (mut tracks, mut spellings) = (vec![Track::new("", &name)], Spellings::default());
    let mut intervals = Intervals::default();
    lines.each(0, |line| {
        if first_word(line) == "track" {
            if tracks.len() > MAX_ANNOTATIONS {
                return Err(AnnotationFault::TooMany.into());
            }
            tracks.push(Track::new(line, &name));
        } else if let Some((delimiter, (chromosome, start, end))) = intervals.read(line)? {
            let last = tracks.len() - 1;
            let track = &mut tracks[last];
            let value = if track.is_graph { graph_value(delimiter, line)? } else { 1.0 };
            let covered =
                spellings.find(chromosome, places).map(|it| places.within(it, start, end));
            track.intervals += 1;
            track.covered.extend(covered.filter(|it| !it.is_empty()).map(|it| (it, value)));
        }
        Ok(())
    })?;
    tracks.retain(|track| track.intervals > 0);
    if tracks.is_empty() {
        return Err(FileError::new(name.path, AnnotationFault::NoIntervals));
    }
    // X and MT are spelled alike in most conventions, so they do not show that the two agree.
    let is_autosome = |name: &&String| places.chromosome(name).is_autosome();
    let mut autosomes = spellings.names().filter(is_autosome).peekable();
    if spellings.shared(places).next().is_none()
        && autosomes.peek().is_some()
        && autosomes.all(|it| is_scaffold(it, places))
    {
        let theirs = some_of(spellings.names().collect::<BTreeSet<_>>(), 4);
        let fault = AnnotationFault::Chromosomes { theirs, ours: places.describe_chromosomes() };
        return Err(FileError::new(name.path, fault));
    }
    let has_graph = tracks.iter().any(|track| track.is_graph);
    let listed = (0..places.variants.len() as u32).filter(|_| has_graph).collect();
    let columns = tracks.into_iter().map(|track| track.finish(places)).collect();
    Ok(AnnotationFile { name, listed, columns, matches: None })
}

/// Whether the two files seem to follow different conventions, and do not merely hold different chromosomes.
fn is_scaffold(name: &str, places: &Places) -> bool {
    places.chromosome(name).is_scaffold()
        || places.variants.chromosomes().iter().all(|it| it.is_scaffold())
}

impl Intervals {
    /// `None` for a line that holds none, such as a title.
    pub fn read<'a>(&mut self, line: &'a str) -> Result<Option<(Delimiter, Interval<'a>)>, Fault> {
        let word = first_word(line);
        if ["track", "browser"].contains(&word) || word.starts_with('#') {
            return Ok(None);
        }
        // The format lets tabs and spaces mix; the other delimiters come from spreadsheets.
        let mut known = self.delimiter.into_iter().chain(Delimiter::ALL.into_iter().rev());
        let found = known.find_map(|it| Some((it, interval(it, line)?)));
        match found {
            Some((delimiter, _)) => self.delimiter = Some(delimiter),
            None if self.delimiter.is_none() && !looks_like_interval(line) => (),
            None => return Err(AnnotationFault::Interval.into()),
        }
        Ok(found)
    }
}

fn first_word(line: &str) -> &str {
    line.trim_start_matches([' ', '"']).split(['\t', ' ', ',', ';', '"']).next().unwrap_or_default()
}

fn interval(delimiter: Delimiter, line: &str) -> Option<Interval<'_>> {
    let mut cells = delimiter.cells(line);
    let (chromosome, start, end) =
        (cells.next()?, coordinate(cells.next()?)?, coordinate(cells.next()?)?);
    (start <= end).then_some((chromosome, start, end))
}

/// A first row with a slip in it must not pass for a title or a header.
fn looks_like_interval(line: &str) -> bool {
    Delimiter::ALL.into_iter().any(|delimiter| {
        let cells: Vec<_> = delimiter.cells(line).take(3).collect();
        let numbers = cells.iter().skip(1).filter(|cell| number(cell).is_some()).count();
        let is_chromosome = |cell: &&str| cell.starts_with("chr") || coordinate(cell).is_some();
        numbers == 2 || numbers == 1 && cells.first().is_some_and(is_chromosome)
    })
}

fn graph_value(delimiter: Delimiter, line: &str) -> Result<f32, Fault> {
    let cell = delimiter.cells(line).nth(3).unwrap_or_default();
    let value = number(cell).map(|it| it as f32).filter(|it| it.is_finite());
    value.ok_or_else(|| AnnotationFault::value("4", cell, "a finite number, as bedGraph needs"))
}

impl Track {
    /// From a line such as `track type=bedGraph name="Liver enhancers"`.
    fn new(line: &str, file: &FileName) -> Self {
        let setting = |key: &str| {
            let value = Delimiter::BLANKS.cells(line).find_map(|cell| cell.strip_prefix(key))?;
            Some(value.trim_matches(['"', '\''])).filter(|value| !value.is_empty())
        };
        let is_graph =
            setting("type=").map_or(file.is_graph, |it| it.eq_ignore_ascii_case("bedGraph"));
        let name = setting("name=").unwrap_or(&file.stem).to_owned();
        Self { name, is_graph, intervals: 0, covered: Vec::new() }
    }

    /// Where intervals overlap, the one that starts first gives the value.
    fn finish(mut self, places: &Places) -> (String, Values) {
        self.covered.sort_by_key(|(range, _)| range.start);
        let mut done = 0;
        let covered = self.covered.iter().flat_map(|(range, value)| {
            let new = range.start.max(done)..range.end.max(done);
            done = new.end;
            places.rows(new).iter().map(move |&row| (row, *value))
        });
        if !self.is_graph {
            return (self.name, Values::Covered(covered.map(|it| it.0).collect()));
        }
        let mut values = vec![0.0; places.variants.len()];
        covered.for_each(|(row, value)| values[row as usize] = value);
        (self.name, Values::Listed(values))
    }
}
