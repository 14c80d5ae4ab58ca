//! A table of text, in each format.

use input_files::{one_line, spreadsheet_cell};

use crate::markup::escaped;

/// Rows of cells under a header. The first column names the row, and the others align right.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// The columns' names.
    pub header: Vec<String>,
    /// Each is as long as the header.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        [&self.header].into_iter().chain(&self.rows)
    }

    /// The header and the rows, with each cell spelled so and padded to its column's width.
    fn padded(&self, spell: fn(&str) -> String) -> Vec<Vec<String>> {
        let mut lines: Vec<Vec<_>> =
            self.lines().map(|line| line.iter().map(|cell| spell(cell)).collect()).collect();
        for column in 0..self.header.len() {
            let widths = lines.iter().map(|line| line[column].chars().count());
            let width = widths.max().unwrap_or_default();
            for cell in lines.iter_mut().map(|line| &mut line[column]) {
                let padding = " ".repeat(width - cell.chars().count());
                cell.insert_str(if column == 0 { cell.len() } else { 0 }, &padding);
            }
        }
        lines
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        self.padded(one_line).iter().map(|line| line.join("  ") + "\n").collect()
    }

    /// As GitHub's Markdown has it.
    pub fn markdown(&self) -> String {
        let mut lines = self.padded(literal_markdown);
        let rule = lines[0].iter().enumerate().map(|(column, cell)| {
            let dashes = "-".repeat(cell.chars().count().max(2) - 1);
            dashes + if column == 0 { "-" } else { ":" }
        });
        lines.insert(1, rule.collect());
        lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect()
    }

    /// A `tabular` with the rules of the package booktabs.
    pub fn latex(&self) -> String {
        let lines = self.padded(|cell| literal_latex(&one_line(cell)));
        let line = |cells: &Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        format!(
            "\\begin{{tabular}}{{l{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}\n",
            "r".repeat(self.header.len() - 1),
            line(&lines[0]),
            lines[1..].iter().map(line).collect::<String>(),
        )
    }

    /// With an apostrophe before any cell that a spreadsheet would run as a formula.
    pub fn csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for line in self.lines() {
            let cells = line.iter().map(|cell| spreadsheet_cell(cell).into_owned());
            writer.write_record(cells).expect("rows are as long as the header");
        }
        writer.into_inner().expect("memory takes every write")
    }

    pub(crate) fn html(&self) -> String {
        let cells = |tag: &str, cells: &[String]| -> String {
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect()
        };
        let row = |row: &Vec<String>| {
            let (name, rest) = row.split_at(row.len().min(1));
            format!("<tr>{}{}</tr>\n", cells("th", name), cells("td", rest))
        };
        format!(
            "<table>\n<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody>\n</table>",
            cells("th", &self.header),
            self.rows.iter().map(row).collect::<String>()
        )
    }
}

fn literal_latex(text: &str) -> String {
    let spell = |(at, character): (usize, char)| match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '<' | '>' | '|' => format!("${character}$"),
        '±' => r"$\pm$".to_owned(),
        '–' => "--".to_owned(),
        '-' if at == 0 || text.as_bytes()[at - 1] == b' ' || text.as_bytes()[at - 1] == b'[' => {
            "$-$".to_owned()
        }
        // After a row's end, these would be read as its arguments.
        '[' | '*' if at == 0 => format!("{{{character}}}"),
        other => other.into(),
    };
    text.char_indices().map(spell).collect()
}

fn literal_markdown(text: &str) -> String {
    let characters: Vec<_> = one_line(text).chars().collect();
    let is_letter = |at: usize| characters.get(at).is_some_and(|each| each.is_alphanumeric());
    let mut literal = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let is_markup = match character {
            // Within a word it means nothing, and keys are full of it.
            '_' => !(is_letter(at.wrapping_sub(1)) && is_letter(at + 1)),
            _ => r"\`*[]<>|&~$".contains(character),
        };
        literal.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
    literal
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(name: &str) -> Table {
        let row = |cells: [&str; 2]| cells.map(str::to_owned).to_vec();
        Table { header: row(["name", "n"]), rows: vec![row([name, "-1.5"])] }
    }

    #[test]
    fn names_align_left_and_numbers_right() {
        assert_eq!(table("a_b").text(), "name     n\na_b   -1.5\n");
        assert_eq!(table("a_b").markdown(), "| name |    n |\n| ---- | ---: |\n| a_b  | -1.5 |\n");
    }

    #[test]
    fn a_name_stays_text_in_every_format() {
        assert_eq!(table("=cmd(),\"").csv(), b"name,n\n\"'=cmd(),\"\"\",-1.5\n");
        assert!(table("<b>|_x_\n").markdown().contains(r"| \<b\>\|\_x\_\\n |"));
        let row = r"{[}\textbackslash{}input\{a\_b\}] 5\% \& $\pm$ & $-$1.5 \\";
        assert!(table(r"[\input{a_b}] 5% & ±").latex().contains(row));
        assert!(table("<b>&").html().contains("<th>&lt;b&gt;&amp;</th>"));
    }
}
