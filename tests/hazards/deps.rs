//! Deps reach commands whole and lead to the view, or the user is told why not.

use super::{AGENT, UNCONFINED, confined, run_under, shells};
use crate::support::matrix::{Case, matrix};

matrix!(
    a_packages_real_path_leads_to_the_view,
    a_gate_that_reports_into_node_modules_cannot_change_them,
    a_listed_dep_with_a_cache_tag_is_not_empty,
    a_target_that_is_not_cargos_can_be_built_into,
    a_usual_dep_that_is_left_out_is_reported,
);

fn a_packages_real_path_leads_to_the_view(case: Case) {
    let site = case.site();
    site.write(".gitignore", "vendor\n");
    for file in ["node_modules/runner/a", "app/node_modules/runner/a", "app/package.json", "lib/a"]
    {
        site.write(file, "original");
    }
    site.sh(r#"mkdir -p node_modules/.pnpm/node_modules vendor/acme; ln -s "$PWD" ../alias
        ln -s ../lib node_modules/lib; ln -s ../../../lib node_modules/.pnpm/node_modules/lib
        ln -s ../../lib vendor/acme/lib; ln -s "${PWD%/*}/alias/lib" vendor/acme/aliased"#);
    // As Node does: from a module's real path, to the `node_modules` above it.
    let from = |module, way| format!(r#""$(dirname "$(realpath {module})")/{way}/a""#);
    let routes = [
        from("node_modules/runner/a", "../lib"),
        from("node_modules/runner/a", "../.pnpm/node_modules/lib"),
        from("app/node_modules/runner/a", "../../../node_modules/lib"),
        "vendor/acme/lib/a".into(),
    ];
    // Where the view has the workspace's own path, a link outside is simply not there.
    let aliased = "vendor/acme/aliased/a";
    for (settings, word) in [("", "confined"), (UNCONFINED, "unconfined")] {
        let aliased = if settings.is_empty() && case.has_namespaces() { "lib/a" } else { aliased };
        let command = format!("echo {word} > lib/a; cat {} {aliased}", routes.join(" "));
        let [ran] = run_under(&site, settings, [&command]);
        assert_eq!(ran.output.lines().collect::<Vec<_>>(), [word; 5]);
    }
}

fn a_gate_that_reports_into_node_modules_cannot_change_them(case: Case) {
    let site = case.site();
    site.write("node_modules/runner/a", "mine");
    site.sh("mkdir lib; touch lib/a; ln -s ../lib node_modules/lib");
    let gate = "echo x > node_modules/runner/a; cp report node_modules/r.xml";
    site.write("report", "<testsuite><testcase name='a'/></testsuite>");
    let test = format!("commands.test = {{ run = '{gate}', junit = 'node_modules/r.xml' }}");
    site.write("team.toml", format!("{test}\n{AGENT}verify = 'test'"));
    site.run(&shells(&["true"])).assert_code(0);
    assert_eq!(site.read("node_modules/runner/a"), "mine");
}

fn a_listed_dep_with_a_cache_tag_is_not_empty(case: Case) {
    let site = case.site();
    site.write(".tox/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55");
    site.write(".tox/py/a", "installed");
    run_under(&site, "team.deps = ['.tox']", ["cat .tox/py/a"])[0].assert_told("installed");
}

fn a_target_that_is_not_cargos_can_be_built_into(case: Case) {
    let site = case.site();
    site.write(".gitignore", "target\n");
    site.write("target/classes/a", "");
    confined(&site, ["mkdir -p target/classes && echo x > target/classes/a"])[0].assert_ok();
}

fn a_usual_dep_that_is_left_out_is_reported(case: Case) {
    let site = case.site();
    site.write("team.toml", AGENT);
    site.write(".gitignore", "node_modules\n.venv\n");
    for file in ["node_modules/m/a", "node_modules/n/a", "vendor/all/staged", "../venv/pyvenv.cfg"]
    {
        site.write(file, "");
    }
    site.sh("git init -q; git add -f node_modules/m vendor; ln -s ../venv .venv");
    let warnings = site.run(&shells(&["true"])).assert_code(0).json()["warnings"].to_string();
    for told in
        ["without `node_modules/n`", "`node_modules/m/a` is tracked", "`.venv` leads outside"]
    {
        assert!(warnings.contains(told), "{warnings}");
    }
    assert!(!warnings.contains("`vendor"), "{warnings}");
}
