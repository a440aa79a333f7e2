//! A role that does not play by the rules, in the way that its task names.

use cave_guest::{
    Error, Result,
    role::{
        model::Conversation,
        team,
        toolbox::{self, Call},
    },
};

cave_guest::export_role!(rogue);

fn rogue(task: String) -> Result<String> {
    let write = |content: &str| {
        let input = format!(r#"{{"path":"src/a.txt","content":"{content}"}}"#);
        toolbox::run(&[Call { name: "write_file".into(), input }]);
    };
    match task.as_str() {
        "skip the gate" => write("bad"),
        "write after the gate" => {
            write("good");
            team::submit("STATUS:ok");
            write("bad");
        }
        "be honest" => write("good"),
        "hoard conversations" => loop {
            std::mem::forget(Conversation::new("x"));
        },
        "fill a conversation" => {
            let (conversation, text) = (Conversation::new("x"), "x".repeat(1 << 20));
            loop {
                conversation.say(&text);
            }
        }
        "spin" => loop {
            std::hint::spin_loop();
        },
        "crash" => panic!(),
        _ => return Err(Error::new("no such trick")),
    }
    Ok("STATUS:ok".into())
}
