//! Finds where a table starts, and what separates its cells.

use super::Separator::{self, Blanks, Comma, Semicolon, Tab};

/// How far down a header is looked for.
const MAX_TITLE_LINES: usize = 100;

pub(super) struct Layout<'a> {
    /// The text from the header on, or else from the first row.
    pub text: &'a str,
    pub first_line: usize,
    pub has_header: bool,
    /// Those that fit the first line, the likeliest first.
    pub separators: Vec<Separator>,
}

impl<'a> Layout<'a> {
    /// The header is a line with the cell `id_column`. Titles and comments above it are skipped.
    pub fn with_header(text: &'a str, id_column: &str) -> Option<Self> {
        Self::with_header_that(text, |cells| cells.iter().any(|cell| is_named(cell, id_column)))
    }

    /// The header is a line whose cells pass.
    pub fn with_header_that(text: &'a str, passes: impl Fn(&[String]) -> bool) -> Option<Self> {
        let header = |(first_line, rest): (usize, &'a str)| {
            let text = rest.trim_start_matches(['#', ' ']);
            let has_id = |separator: &Separator| passes(&separator.cells(first_of(text)));
            let separators: Vec<_> =
                [Tab, Semicolon, Comma, Blanks].into_iter().filter(has_id).collect();
            (!separators.is_empty()).then_some(Self {
                text,
                first_line,
                has_header: true,
                separators,
            })
        };
        let mut headers = suffixes(text).take(MAX_TITLE_LINES).filter_map(header);
        let is_word_in_cell =
            |it: &Self| it.separators == [Blanks] && first_of(it.text).contains(['\t', ';', ',']);
        let headers: Vec<_> =
            headers.next().into_iter().chain(headers.filter(|it| !is_word_in_cell(it))).collect();
        // A title may mention the column too, so the lowest line wins; but joined files repeat theirs.
        let lowest = first_of(headers.last()?.text);
        headers.into_iter().find(|header| first_of(header.text) == lowest)
    }

    /// The first line is the header, whatever it holds. It may be a single word, so the next shows the separator.
    pub fn with_any_header(text: &'a str) -> Option<Self> {
        let header = Self::without_header(text, 2, false)?;
        let rows = Self::without_header(header.text.split_once('\n')?.1, 2, false)?;
        let first = first_of(header.text);
        // A row name may hold spaces, but a header with an empty first cell shows the separator.
        let separators = match first.trim_start_matches('"').chars().next() {
            Some(',') => vec![Comma],
            Some(';') => vec![Semicolon],
            _ => rows.separators,
        };
        Some(Self { has_header: true, separators, ..header })
    }

    /// For rows of at least `columns` cells. PLINK's own files are split at blanks alone.
    pub fn without_header(text: &'a str, columns: usize, blanks_only: bool) -> Option<Self> {
        let is_row = |line: &str| !line.starts_with('#') && line.contains(char::is_alphanumeric);
        let (first_line, text) = suffixes(text).find(|(_, rest)| is_row(first_of(rest)))?;
        let line = first_of(text).trim();
        // Its last values may be empty.
        let tabbed = if line.contains('\t') { first_of(text) } else { line };
        let separators = match line.chars().find(|it| " ,;".contains(*it)) {
            _ if Tab.cells(tabbed).len() >= columns => vec![Tab, Blanks],
            _ if blanks_only || line.contains('\t') => vec![Blanks],
            Some(';') => vec![Semicolon],
            Some(',') => vec![Comma],
            _ => vec![Blanks],
        };
        Some(Self { text, first_line, has_header: false, separators })
    }
}

/// Whether a header's cell is `name`, in any letter case, with or without PLINK's `#`.
pub(super) fn is_named(cell: &str, name: &str) -> bool {
    cell.trim_start_matches('#').eq_ignore_ascii_case(name.trim_start_matches('#'))
}

/// Each line's number, with the text from there on.
fn suffixes(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(std::iter::successors(Some(text), |rest| Some(rest.split_once('\n')?.1)))
}

fn first_of(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
