//! Signatures, made and checked by OpenSSH too.

use super::lock;
use crate::support::Project;

#[test]
fn only_an_allowed_signature_of_these_bytes_passes() {
    for kind in ["ed25519", "ecdsa", "rsa -b 2048"] {
        let project = Project::new().team("agents.a.tools = []");
        project.sh(&format!(
            "for name in good other; do ssh-keygen -q -t {kind} -N '' -f ../$name; done"
        ));
        let allow = |options: &str| {
            project.sh(&format!("(echo '# Reviewers'; echo 'me@example.com {options}' $(cat ../good.pub)) > ../signers"))
        };
        let check = || project.cave(["check", "--signers", "../signers"]).output();
        let sign = |key| project.cave(["lock", "--yes", "--sign", key]).output();
        allow("");
        check().assert_code(3).assert_says("there is no");
        lock(&project);
        check().assert_code(3).assert_says("is not signed");
        sign("../other").assert_code(0);
        check().assert_code(3).assert_says("does not allow");
        sign("../good").assert_code(0).assert_says("settings.agents.a.tools = []");
        check().assert_code(0);
        project.sh("ssh-keygen -Y verify -f ../signers -I me@example.com -n cave-host -s team.lock.sig < team.lock");
        project.write("team.lock.sig", project.read("team.lock.sig").replace('\n', " \t\r\n"));
        check().assert_code(0);

        let options = [
            (r#"namespaces="git,cave-*",valid-after="20200101""#, 0, "as its lock pins it"),
            (r#"namespaces="git""#, 3, "does not allow"),
            (r#"namespaces="*,!cave-host""#, 3, "does not allow"),
            (r#"valid-before="20200101Z""#, 3, "does not allow"),
            (r#"namespaces="[c]ave-host""#, 3, "does not allow"),
            (r#"namespaces="cave?host""#, 0, "as its lock pins it"),
            ("cert-authority", 3, "does not allow"),
            ("no-such-option", 3, "unknown option `no-such-option`"),
        ];
        for (options, code, says) in options {
            allow(options);
            check().assert_code(code).assert_says(says);
        }
        for (start, code, says) in [
            (r#"namespaces="git""#, 3, "starts with an option"),
            ("cert-authority", 3, "starts with an option"),
            (r#""a@x"cert-authority"#, 3, "does not allow"),
            (r#""a b""#, 0, "as its lock pins it"),
        ] {
            project.sh(&format!("echo '{start}' $(cat ../good.pub) > ../signers"));
            check().assert_code(code).assert_says(says);
        }
        allow("");
        let signed = project.read("team.lock");
        project.write("team.lock", signed.replace("1000000", "2000000"));
        check().assert_code(3).assert_says("has changed since it was signed");
        sign("../none").assert_code(3).assert_says("could not sign with");
        project.write("team.lock", signed);
        project.sh("ssh-keygen -q -Y sign -n git -f ../good < team.lock > team.lock.sig");
        check().assert_code(3).assert_says("has changed since it was signed");
    }
}
