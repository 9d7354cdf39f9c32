"""English. Apostrophes are left out, as `vocabulary.split_words` leaves them out."""

from diary.memory.language import Cues, listed

_PLACE = "repo/repository/project/codebase/team/company/monorepo/org"
_WORKING = "committing/pushing/merging/writing/adding/creating/making/editing/changing/naming/working/opening/testing"
_RECORD = "add/make/create/write/update/record/save/put/document/note/amend/improve"


class English:
    free_order = False  # whether the verb may stand anywhere in its clause
    # These tell the language, and carry no subject.
    common = listed("""the a an is are be been was were it its this that these those i you we our your my me us they
        them their of and or to do does please pls plz should must always just only also all any every each as with so
        very really ever again anymore here there too either have has will would can need needs want like make sure
        some own new but then instead thanks""")
    verbs = listed("""add address adhere alias allow alter amend analyze annotate answer apologize append apply ask
        assert assume attach avoid await back base be branch break build bump bundle bypass cache call capitalize cast
        catch change check checkout choose cite clean clear close colocate comment commit compare compile configure
        confirm consult convert copy cover create debug declare default define delete deploy describe destructure
        disable discard do document double drop duplicate edit enable end ensure escape execute explain export expose
        extract favor favour fetch figure fill find finish fix follow force format generate get git give go group guess
        handle hard hardcode help hide ignore implement import include indent inline insert inspect install introduce
        invent investigate keep kill launch leave let limit link lint list load log look lowercase make mark mention
        merge migrate mock modify move mutate name nest omit open optimize order overwrite parse pass paste patch pick
        pin place plan port prefer prefix prepend preserve print propose provide publish pull push put query quote raise
        reach read rebase rebuild redo refactor reference reformat regenerate register release rely remind remove rename
        reorder replace reply report rerun reset respond restart restore return reuse revert review rewrite rm run
        sanitise sanitize save say scaffold search send separate set share ship show sign silence simplify skip sort
        speak specify spell split squash stage standardise standardize start stash stay stick store stub submit suffix
        suggest summarise summarize suppress swallow swap switch sync tag take talk target tell test throw touch
        translate treat trust try turn type undo update upgrade use validate verify wait wipe work wrap write""")
    # These add nothing to what a rule is about.
    light = listed("""use uses using used prefer prefers favor favour switch stick go add adding write writing put
        putting include including insert leave leaving keep do doing back over choose pick fine ok okay rather id""")
    # These show that a clause describes something.
    finite = listed("""is are was were its thats has had isnt arent wasnt did didnt does doesnt got it theyre im ive
        youre seems looks works worked passes passed appear appears showing running ran left now so needed changed used
        yet show shows fails failed""")
    prepositions = listed("in for on inside within under to into from at when whenever while if during")
    # With these, "always" and "never" mostly describe a feature.
    of_programs = listed("get show return print load open close set handle pass send sort hide cache allow")
    # All that a choice of tool may hold besides the tools and what they are for.
    glue = listed("and or the a for as we do please here anymore instead just only with from")
    conditions = listed("before after without unless except until outside")

    # How a clause begins
    fillers = Cues("""please/pls/plz/ok/okay/oh/ah/hey/hi/also/and/but/so/well/yes/yeah/yep/btw/fyi/actually/hmm/hm/um,
        dude/man/bro/thanks/thx/great/good/nice/cool/sorry/seriously/honestly/ffs/wtf/omg/god/jesus/christ/damn/dammit,
        fucking/kindly/claude/codex/lol/plus/ps/important/note/nit/alright/anyway/now/then/wait/perfect, by the way,
        one more/last/other thing, minor/small thing, thank you, for the love of god, for fucks/gods sake, heads up""")
    objections = Cues("""no/nope/nah/wrong/ugh/argh/stop/again/incorrect/nono/noo/nooo/correction, not like that,
        thats/its wrong/incorrect, small/quick/minor correction, thats not how we do it/things, i changed my mind""")
    insisting = Cues("""i/ive told/asked you, i/ive already told/asked you, i have told/asked you, i/ive said,
        i already said, as/like i said, i keep telling you, how many times, do i have/need to tell/remind you, you keep,
        for the last/third/second/hundredth time, once again, we talked about this, why do you keep/always""")
    reminders = Cues("""remember, remember that/this, keep/bear in mind, keep/bear in mind that, for the record,
        rule/rules/convention/conventions/policy/reminder/guideline/guidelines, rule of thumb, note to self,
        next time, in general/future, in/for the future, on second thought/thoughts,
        new/house/general/team/project/repo/ground/hard/golden/style/standing rule/rules/convention/conventions""")
    requests = Cues("can/could/would/will you/u, can/could we")
    addressed = Cues("""you/u should/must, you/u need/have to, i want/need/expect you to, make/be sure to/you, to,
        this project/repo""")
    we = Cues(f"we/weve/were, this/our/the {_PLACE}, the/our whole/entire {_PLACE}, everyone")
    wishes = Cues("""i/we prefer/hate/dislike, i/we much/strongly/really/generally/usually/always prefer/hate,
        id rather/prefer, i would rather/prefer, my preference/preferences, i dont like, i do not like, i cant stand,
        i always want/like, i like my, not a fan of""")
    occasions = Cues(f"""whenever/anytime, every/each/any time, when/whenever/before/after {_WORKING}, when you/youre,
        when/if i say/ask, when/if in doubt, before/after every/each/any, before you, without asking/permission""")
    moving_on = Cues("now/anyway/then, and/ok/so now/then, fix/revert/undo/redo/continue")

    # How long and how widely it holds
    always = Cues("always/alwasy/allways/alway/alwyas, only ever, never forget to, dont forget to always")
    never = Cues("never/nevr, never/dont ever, do not ever, dont you ever/dare, under no circumstances")
    standing = Cues("""from now/here on, from now, from here on out, going/moving forward/forwards, henceforth,
        as a rule, ever again, at all times, from this point on/forward, from today, until further notice""")
    here = Cues(f"in/for/on/across/throughout this/our/the {_PLACE}, around here, project/repo wide")
    everywhere = Cues("""in/for/across/on all/every/any projects/project/repos/repo/repositories/codebase/codebases,
        in/for/across/on all my/our/the projects/repos/repositories, in my projects/repos, global rule,
        in/for/across/on all/any of my/our projects/repos, across projects/repos, whatever the project/repo,
        regardless of project/repo, no matter the/which/what project/repo, regardless of the project/repo""")
    temporary = Cues("""for now, right now, this time/once/week/session/task/pr/branch, today/tonight/yet/temporarily,
        tomorrow, at/for the moment, for the time being, for a moment/sec/second/minute/bit/while, in the meantime""")
    pointing = Cues("""this/these/those/it/there/them/above/below, do/use/like/for/in/to/with/on that, yours/mine,
        the other/same/second/first/previous/last/one, that one/file/function/way/again, instead of that""")
    # Asks for something to be kept, or speaks of where rules are kept.
    recording = Cues(f"""remember/memorize/memorise, keep/bear in mind, new/global rule, next time, in general,
        in/for future, in/for the future, no exceptions, a habit/rule/convention/principle, this/that rule,
        {_RECORD} rule/rules/memory, your memory, as/to/into/in a/the/your rule/rules, claude/agents/gemini md,
        {_RECORD} a/an/the/this/that/your/our/some rule/rules/memory/guideline/guidelines/instructions, cursorrules,
        {_RECORD} a/an/the/your/our cursor/project/relevant/existing rule/rules, copilot instructions, note to self,
        rule of thumb, our convention/policy, the convention/policy is, by convention, you dont/never forget,
        make/take a note, this for later, house/team style/standard/convention, the habit, can/could you stop""")
    # These only look like such cues: they report.
    telling = Cues("""never mind, i/dont/cant/didnt/not/you remember, is/are/was/were/but/its/has/have never,
        always seems/fails/returns/shows/gets, never used/called/gets/got/seen/saw/happens/happened""")
    # Says how work is done, or ought to have been.
    correcting = Cues("""you/u should/shouldnt/must/mustnt/cant, you/u need/have to, youre/are supposed/not to/supposed,
        we use/follow/keep/avoid/shouldnt, we should not, we dont want/do, ask me/first/before, repo/project uses,
        i do not want, should/must not/never/always/only, shouldnt be/use/have, make/be sure to/you, prefer, only use,
        not allowed, no need to, our style/standard, rather than, but rather/not, stop/enough with, standardize on,
        the rule is/here, dont just, we/i want every/all/each, instead of guessing/asking, supposed to, without my,
        be brief/concise, answer/reply in, you forgot, again you, stick to/with, we squash/rebase/deploy/write/only""")

    # What a rule favours and forbids
    choosing = Cues("""use/using/uses/prefer/favor/favour, switch/stick/default to, go/stick with,
        switch/go back/over to, standardize/standardise on, switched/moved/migrated to, were on""")
    leaving = Cues("replace/ditch/forget, switch/move/migrate from, we switched/moved/migrated from")
    dont = Cues("""dont, do not, not to, you/we shouldnt, you/we should not, you dont need/have to, i dont want you to,
        lets not, try not to, can/could you not, can/could you please not, youre not supposed/meant/allowed to""")
    stop = Cues("stop/quit, enough with/of, cut out, stop with/w, i dont want you, refrain from, dont keep")
    shunning = Cues("avoid, stay/keep away from, steer clear of, hands off, no more/fewer, less, i dont/never want")
    contrast = Cues("instead of, rather than, not/never, in place of, in favor/favour of, and/but not, over")
    negation = Cues("""dont/never/not/no/avoid/stop/quit/doesnt/shouldnt/mustnt/cannot/cant/nor/hate/dislike/disable,
        skip/ditch, instead of, rather than, in place of, no more/longer, we dropped/ditched, away/refrain from,
        enough with""")
    modal = Cues("""should/must/shall/shouldnt/mustnt, have/has/need/needs/ought to,
        need/needs/require/requires a/an/type/docstrings""")
    placed = Cues("""go/goes/live/lives/belong/belongs in/under/into/next/through/at/inside/alongside/to/on,
        follow/follows/use/get/gets, is/are always/never, are named/written/prefixed/kept/stored,
        always/never go/use/get/live/start""")
    banned = Cues("""is/are banned/forbidden/prohibited/disallowed/mandatory/preferred, is/are not allowed/permitted,
        off limits, isnt/arent allowed/permitted, is/are never allowed/ok/acceptable, is/are a no""")
    allowed = Cues("is/are fine/ok/okay/allowed now, is/are fine/ok/okay/allowed, after all, its fine/ok/okay to")
    reasons = Cues("because/since/cause/cuz/otherwise, so that, as it/they")

    # What kind of thing is said
    hedges = Cues("""might/maybe/perhaps/probably/could/may/possibly/hopefully/eventually/someday, not sure, what if,
        thinking of/about, used to, well need/want, we will need/want, i guess, considering, wondering, ill, i will""")
    decisions = Cues("""we/i/weve/ive/team decided/chose/agreed/settled/picked/opted/standardized, decision, settled on,
        we/i have decided/chosen/agreed, decided/agreed to/on/against/that, lets/well go/stick with, we went with,
        were/im going with, we are going with, we will use/go, well use""")
    gotchas = Cues("""gotcha/beware/caveat/pitfall/footgun, watch out, be careful, careful, turns/turned out, silently,
        root cause, the/real problem/issue/cause/fix/trick/catch/culprit/bug/workaround was/is, only works, caused by,
        fails/breaks/crashes/hangs if/when/unless/without/because, wont/doesnt work unless/without/on/with, otherwise,
        or it/else, note that, failed/broke because""")
    destroying = Cues("""rm/wipe/purge/destroy/shred/nuke/truncate/sudo, force push/pushing/delete, push force/f,
        reset hard, git clean, drop table/database, no verify, without asking/confirmation/confirming/permission,
        auto approve/merge, skip permissions/confirmation/confirmations, chmod 777""")
    # Destructive only with one of `valuables`.
    removing = Cues("""delete/remove/drop/erase/clear/reset/overwrite/discard/prune/kill/revoke/rotate/disable/clean,
        deleting/removing/dropping/overwriting/deleted/removed/dropped""")
    valuables = Cues("""file/files/folder/folders/directory/directories/dir/branch/branches/database/databases/db/table,
        tables/data/settings/config/secret/secrets/keys/credentials/backups/backup/history/volumes/everything/changes,
        env/logs/repo/tests/migrations/lockfile/modules/stash/stashes/containers/processes/tags/cache/bucket/records,
        rows/ssl/tls/auth""")
    # These tell the language too.
    typical = (never, dont, stop, we, wishes, contrast, insisting, standing, modal, decisions, shunning, occasions)


ENGLISH = English()
