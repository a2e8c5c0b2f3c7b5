//! `completions`.

use crate::support::Folder;

#[test]
fn every_shell_gets_a_script_with_the_commands_and_their_options() {
    let folder = Folder::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = folder.succeed(&format!("completions {shell}"));
        assert!(script.contains("rebaseline") && script.contains("false-alarms"), "{shell}");
    }
    folder.fail("completions csh", "possible values: bash");
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_a_command_an_option_and_a_value() {
    let folder = Folder::new();
    folder.write("foreshock.bash", folder.succeed("completions bash"));
    // As bash does at a tab: with the words of the line, the word to complete and the one before it.
    let script = r#"source foreshock.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _foreshock foreshock "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    let complete = |line: &str| {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", script, "bash"]).args(line.split(' ')).current_dir(folder.path("."));
        String::from_utf8(bash.output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete("foreshock reb"), "rebaseline\n");
    assert_eq!(complete("foreshock fit --fal"), "--false-alarms\n");
    assert_eq!(complete("foreshock detect --format t"), "tsv\n");
}
