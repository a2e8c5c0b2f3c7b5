//! `tune`.

use crate::support::{Folder, plant};

#[test]
fn tune_ranks_plots_and_writes_settings_that_fit_takes() {
    let folder = Folder::new();
    let plant = plant();
    folder.write("plant.csv", &plant);
    folder.write("fault.csv", plant.lines().take(1).chain(plant.lines().skip(351)).collect::<Vec<_>>().join("\n"));
    let ranking = folder.succeed(
        "tune plant.csv --rows 1-300 --faults fault.csv --kernels gaussian,cauchy --criterion alpha --evaluations 12 \
         -o tuned.toml --plot tuned.svg",
    );
    // Under the header and its rule, each line has a kernel, its theta and the criterion.
    let ranked: Vec<Vec<&str>> = ranking.lines().skip(2).map(|line| line.split('|').map(str::trim).collect()).collect();
    let ["", kernel, theta, best_value, ""] = ranked[0][..] else { panic!("{ranking}") };
    let ["", _, _, second_value, ""] = ranked[1][..] else { panic!("{ranking}") };
    assert!(best_value.parse::<f64>().unwrap() >= second_value.parse().unwrap(), "{ranking}");
    assert!(folder.read("tuned.toml").contains(&format!("kernel = \"{kernel}\"\ntheta = {theta}\n")));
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
