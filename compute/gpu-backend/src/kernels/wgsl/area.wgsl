// Where an element of this pass's rows lies in an area that has all the job's rows.
fn in_area(at: u32) -> u32 {
    return field(AREAS_WORD + AREA) + job.rows_before * PER_ROW + at;
}
