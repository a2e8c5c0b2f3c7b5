//! `tune`.

use crate::support::{Folder, plant};

#[test]
fn tune_ranks_plots_and_writes_settings_that_fit_takes() {
    let (folder, plant) = (Folder::new(), plant());
    folder.write("plant.csv", &plant);
    folder.write("fault.csv", plant.lines().take(1).chain(plant.lines().skip(351)).collect::<Vec<_>>().join("\n"));
    let ranking = folder.succeed(
        "tune plant.csv --rows 1-300 --faults fault.csv --kernels gaussian,cauchy --criterion alpha --evaluations 12 \
         -o tuned.toml --plot tuned.svg",
    );
    let cell = |line: usize, column: usize| ranking.lines().nth(line).unwrap().split('|').nth(column).unwrap().trim();
    assert!(cell(2, 3).parse::<f64>().unwrap() >= cell(3, 3).parse().unwrap(), "{ranking}");
    assert!(folder.read("tuned.toml").contains(&format!("kernel = \"{}\"\ntheta = {}\n", cell(2, 1), cell(2, 2))));
    assert_eq!(folder.read("tuned.svg").matches("<polyline").count(), 2);
    folder.succeed("fit plant.csv --rows 1-300 --config tuned.toml -o model");
    assert!(folder.succeed("inspect model").contains("kpca"));
}

#[test]
fn tune_and_fit_say_what_is_wrong_with_a_kernel() {
    let folder = Folder::new();
    folder.write("plant.csv", plant());
    folder.fail("tune plant.csv --criterion fisher", "needs faulty data");
    folder.fail("tune plant.csv --kernels sigmoid", "choose from gaussian, cauchy");
    folder.fail("tune plant.csv --evaluations 0", "must be from 1");
    folder.fail("tune plant.csv -o plant.csv", "uses that file already");
    folder.write("narrow.toml", "[kpca]\ntheta = 1e-5");
    folder.fail("fit plant.csv --method kpca --config narrow.toml -o model", "makes the Gram matrix degenerate");
}
