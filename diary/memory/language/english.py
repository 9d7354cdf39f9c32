"""English. Apostrophes are left out, as `vocabulary.words` leaves them out."""

from diary.memory.language.word_kinds import Cues, Language, listed

_PLACE = "repo/project/codebase/team/company/monorepo/org/shop/house"
_WORK = "commit/push/pr/merge/change/edit/release/deploy/task/feature/refactor/fix/step"
_WORKING = "committing/commiting/pushing/merging/opening/finishing/submitting/saying/marking/editing/changing"

ENGLISH = Language(
    common=listed(
        """the a an is are be been was were it its this that these those i you we our your my me us they them their of
        and or to do does please pls plz should must always just only also all any every each as with so very really
        ever again anymore here there too either have has will would can need needs want like make sure some own new
        but then instead thanks"""
    ),
    free_order=False,
    endings=("ing", "ed", "es", "s", "e"),
    verbs=listed(
        """add address adhere alias allow alter amend analyze annotate answer apologize append apply ask assert assume
        attach await avoid back base branch break build bump bundle bypass cache call capitalize cast catch change check
        checkout choose cite clean clear close colocate comment commit compare compile configure confirm convert copy
        cover create debug declare default define delete deploy describe destructure disable document double drop
        duplicate edit enable end ensure escape execute explain export expose extract favor favour fetch figure fill
        find finish fix follow force format generate get give go group guess handle hard hardcode help hide ignore
        implement import include indent inline insert inspect install introduce invent investigate keep kill launch
        leave let limit link lint list load log look make mark mention merge migrate mock modify move mutate name nest
        omit open optimize order overwrite paste pass patch pick pin place port prefer prefix prepend preserve print
        propose provide publish pull push put query quote raise reach read rebase rebuild redo refactor reference
        reformat regenerate register release rely remove rename reorder replace reply report rerun reset respond
        restart restore
        return reuse revert review rewrite rm run sanitize save say scaffold search send separate set share ship show
        sign silence standardize standardise skip sort speak specify spell split squash stage start stash stay stick
        store stub suffix suggest
        summarize summarise suppress swallow swap switch sync tag take talk target tell test throw touch translate treat
        trust try turn type undo update upgrade use validate verify wait wipe work wrap write be do git"""
    ),
    habits=listed("prefer favor favour"),
    choosing=Cues(
        "use/using/uses/prefer/favor/favour, switch/stick/default to, go/stick with, switch/go back/over to, "
        "standardize/standardise on"
    ),
    styling=listed(
        """keep write put name prefix place follow indent sort group pin store format wrap import declare use run squash
        rebase sign annotate colocate log limit raise throw return mock document spell"""
    ),
    changing=listed(
        """touch change modify edit delete remove rename refactor break fix merge update rewrite move revert alter drop
        implement start restart close deploy kill overwrite undo reformat upgrade bump apply stop lose open send make
        do go try look read show print build wait continue proceed"""
    ),
    working=listed(
        """use uses using follow follows do write put name keep commit push merge rebase squash mock edit touch modify
        allow deploy release ship hardcode import export throw store pin indent format review test skip prefix"""
    ),
    momentary=listed(
        """look try wait continue go fix revert undo redo find figure investigate debug think work search poll listen
        watch read finish help overthink generate stall"""
    ),
    not_orders=Cues(
        """forget/mind/worry/bother/know/think/see/care/understand, get/have/need/want/like/remember/panic/sweat/feel,
        overthink/hesitate/believe/recall/really/even/quite/seem/mean, rush/spend/waste/heard/seen/been/had/got/saw,
        did/done/knew/thought/ran/went/said/came/made/gonna/the, a/this/that/so/too/good/nice/happy/fun/ending/on/in,
        ask me why/how, tell whether/if, met/won/lost/felt/told/took/gave/wrote/broke/sent/kept/meant/found,
        be shy/afraid/sorry, give up, say never, sure/true/false/null/empty/zero, again"""
    ),
    light=listed(
        "use uses using used prefer prefers favor favour switch stick go add adding write writing put putting include "
        "including insert leave leaving keep do doing back over choose pick fine ok okay rather id"
    ),
    fillers=Cues(
        """please/pls/plz/ok/okay/oh/ah/hey/hi/also/and/but/so,
        well/yes/yeah/yep/btw/fyi/actually/hmm/hm/um/dude/man/bro,
        thanks/thx/great/good/nice/cool/sorry/seriously/honestly,
        ffs/wtf/omg/god/jesus/christ/damn/dammit/fucking/kindly,
        claude/codex/lol/plus/ps/important/note/nit/alright/anyway/now/then/wait/perfect, by the way,
        one more/last/other thing, minor/small thing, thank you, for the love of god, for fucks/gods sake, heads up,
        look/listen here"""
    ),
    objections=Cues(
        """no/nope/nah/wrong/ugh/argh/stop/again/incorrect/nono/noo/nooo/correction, thats/its wrong/incorrect,
        small/quick/minor correction, not like that, thats not how we do it/things, scratch that rule,
        i changed my mind"""
    ),
    insisting=Cues(
        """i/ive told/asked you, i/ive already told/asked you, i have told/asked you, i/ive said, i already said,
        as/like i said, i keep telling you, how many times, do i have/need to tell/remind you,
        do i have/need to say/repeat it/this, for the last/third/second/hundredth/millionth/nth/10th/100th time,
        i/ive asked/said before, ive said this/it before, let me be clear, once again, weve been over this,
        we talked about this, you keep, why do you keep/always, why are you still"""
    ),
    reproaches=Cues(
        """you/youve added/used/did/put/wrote/left/forgot/ran/pushed/committed,
        you/youve changed/removed/deleted/created/made/broke,
        you/youve just/always/still/keep/skipped/ignored/edited, youre still/using/adding, why did/would you,
        why are you, thats the wrong, wrong package/command/tool/library/framework/formatter/linter"""
    ),
    reminders=Cues(
        """remember that/this, remember, keep/bear in mind, keep/bear in mind that, rule/rules/convention/conventions,
        policy/reminder/guideline/guidelines, new/house/general/team/project/repo/ground/hard/golden/style/standing
        rule/rules/convention/conventions/policy/instruction, rule of thumb, note to self, for the record,
        a/some/my/our few/ground rules, change of policy,
        note for later/future, note for next time, note for the future, for future reference"""
    ),
    requests=Cues("can/could/would/will you/u, can/could we"),
    questions=Cues(
        """why/what/whats/how/which/where/who/whether/is/are/does/did/should/shall/isnt/arent/doesnt/didnt/shouldnt/was,
        do/dont/can/could/would/will/have you/we/i/they, when/any should/do/does/did/is/idea/reason, wondering,
        i wonder, im wondering, not sure, im not sure"""
    ),
    needs=Cues("i/we need/want a/an/some, id like a/an/some, im building/writing/making/trying, help me"),
    addressed=Cues(
        """you/u/we should/must/shall, you/u/we need/have/ought to, i want/need/expect you to, id like you to,
        make/be sure to/you/we, make sure that you/we, remember to, try to, lets, you are to, to,
        youre supposed/meant to, you are supposed to, its important to/that, you should be,
        id appreciate/prefer it if you, i want/need you, i want us to, dont forget to, forgetting to,
        its important/essential/critical that you"""
    ),
    always=Cues("always/alwasy/allways/alway/alwyas/aways, only ever, never forget to, dont forget to always"),
    never=Cues(
        """never/nevr/nver/neevr, never ever, dont ever, do not ever, dont you ever/dare, under no circumstances,
        under no circumstances should/may you, you/u mustnt, you must/may not, youre not allowed to,
        you are not allowed to"""
    ),
    dont=Cues(
        """dont, do not, not to, no need to ever, you/we shouldnt, you dont need/have to, you/we should not,
        i dont want you to,
        i do not want you to, lets not, try not to, can/could you not, can/could you please not,
        youre not supposed/meant to, you are not supposed to, id rather you didnt,
        id prefer/appreciate it if you didnt"""
    ),
    stop=Cues("stop/quit, enough with/of, cut out, stop with/w, i dont want you, refrain from, dont keep"),
    avoid=Cues("avoid, stay/keep away from, steer clear of, hands off"),
    none=Cues("""no/zero/fewer/less, no more, absolutely no, i dont want, i dont want any, i never want,
        i dont ever want,
        i never/dont want to see, i dont ever want to see, i do not want"""),
    we=Cues(f"we/weve/were, this/our/the {_PLACE}, the/our whole/entire {_PLACE}, everyone"),
    wishes=Cues(
        """i/we prefer, i/we much/strongly/really/generally/usually/always prefer, id rather/prefer,
        i would rather/prefer, id much rather, my preference, i hate/dislike, i really hate/dislike, i dont like,
        i do not like, i cant stand, i always want/like, i like my, im not a fan of, not a fan of, i like,
        i only want"""
    ),
    occasions=Cues(
        """whenever/anytime you/u/we/youre, every/each/any time you/u/we, when/if/before/after you/u, when youre,
        when/whenever/if i say/type/ask/write, when/whenever/before/after writing/adding/creating/making/editing,
        when/whenever/before/after changing/committing/pushing/merging/naming/working/touching/opening/reviewing,
        when/if youre unsure/stuck, whenever a/an/something/theres, when/if in doubt, when/if unsure,
        before/after/for/on every/each/any, for/in all/new"""
    ),
    narrowing=Cues("just, only show/tell/explain/list/the, ill, i will, i just, let me, im"),
    moving_on=Cues("now/anyway/so, and now, ok now, fix/revert/undo/redo/change/remove/delete it/that/this/them/those"),
    checking=Cues(
        """verify/confirm/check/investigate/why/right, can/could you, i think/suspect/guess, make it/that/them,
        make sure, fix/add/implement/change/update that/this/it, is/does it/that"""
    ),
    standing=Cues(
        """from now/here on, from now, from here on out, going/moving forward/forwards, in future, in the future,
        henceforth, next time, for future reference, for the future, as a rule, as a general rule, in general,
        ever again, at all times, from this point on/forward, starting now/today, from today, no exceptions,
        in/for future/all sessions/prs/commits/work, every single time, make it a habit/rule, as a habit,
        for the rest of this/the project, until further notice, permanently"""
    ),
    here=Cues(f"in/for/on/across/throughout this/our/the {_PLACE}, around here, project/repo wide"),
    everywhere=Cues(
        """in/for/across/on all/every/any projects/project/repos/repo/repositories/codebase/codebases, globally,
        in/for/across/on all my/our/the projects/repos/repositories, in/for/across/on all/any of my/our projects/repos,
        across projects/repos, everywhere, no matter the/which/what project/repo, regardless of project/repo,
        regardless of the project/repo, whatever the project/repo, global rule, in my projects/repos"""
    ),
    routine=Cues(
        f"""before/after {_WORKING}, before/after/with/for/on every/each/any {_WORK}, before you commit/push/merge,
        before/after commits/commit/push, without asking/checking/permission/approval/confirmation/telling/confirming,
        without my, unless, by hand, manually, directly, by default, every/each time, anymore, ever, anywhere,
        wherever/whenever/where possible, for everything, exclusively, on your own, all the time, automatically,
        for/in all/new/every, every/each response/reply/message/answer/turn, when i didnt, i didnt ask"""
    ),
    temporary=Cues(
        """for now, right now, this time, this once, today/tonight/yet/temporarily/tomorrow/until/till, at the moment,
        for the moment, for the time being, for a moment/sec/second/minute/bit/while, in the meantime, this week,
        for/in/on/during this/that one/task/pr/change/commit/run/case/test/file/function/script/session/step/fix/ticket,
        for/in/on this/that branch/demo/prototype/example/migration/component/page/query/part/endpoint/loop/method,
        throwaway, its a/just prototype/poc/spike/demo, its just/only a, one off, just for, while i/im,
        to see if/whether, and see, at this point/stage"""
    ),
    pointing=Cues(
        """this/these/those/it/here/there/them/above/below, do/use/like/for/in/to/with/on that,
        the other/same/second/first/previous/last/one, that one/file/function, instead of that, yours/mine"""
    ),
    definite=listed("the that my your"),
    indefinite=listed("a an another"),
    contrast=Cues("instead of, rather than, not/never, in place of, in favor/favour of, and/but not, over"),
    negation=Cues(
        """dont/never/not/no/avoid/stop/quit/doesnt/shouldnt/mustnt/cannot/cant/nor/hate/dislike/disable/skip/ditch,
        instead of, rather than, in place of, no more/longer, we dropped/ditched, away/refrain from, enough with"""
    ),
    modal=Cues(
        """should/must/shall/shouldnt/mustnt, have/has/need/needs/ought to,
        need/needs/require/requires a/an/type/docstrings"""
    ),
    placed=Cues(
        """go/goes/live/lives/belong/belongs in/under/into/next/through/at/inside/alongside/to/on,
        follow/follows/use/get/gets, are always/never, is always/never, are named/written/prefixed/kept/stored,
        always/never go/use/get/live/start"""
    ),
    banned=Cues(
        """is/are banned/forbidden/prohibited/disallowed/mandatory/preferred, is/are not allowed/permitted, off limits,
        isnt/arent allowed/permitted, is/are never allowed/ok/acceptable, is/are a no"""
    ),
    allowed=Cues("is/are fine/ok/okay/allowed, its fine/ok/okay to"),
    conventions=Cues(
        """our/the/team convention/policy/standard/rule is, our/the convention/policy/standard/rule/style here is,
        our/house style is, by convention, package manager is, package manager here is,
        our/the test runner/command is, our default/main/base branch is"""
    ),
    artifacts=listed(
        """commit commits prs pr branches branch tests test functions methods classes variables constants components
        imports exports comments docstrings docs migrations endpoints files filenames names modules types interfaces
        enums hooks helpers utils errors exceptions logs logging secrets credentials dependencies code changes queries
        timestamps dates strings lines scripts styles handlers routes fixtures mocks emoji semicolons todos answers
        responses replies explanations summaries config sql identifiers indentation annotations hints packages props
        models services schemas any console print prints numbers globals ternaries abbreviations dashes commas classes
        headers documentation apis specs money amounts ids assertions pushes pushing requests casts whitespace titles
        messages logic tables columns vars env utilities structs unwrap jquery lodash inline hardcoded wildcard anytype
        css features fixes bugs releases diffs bugfixes loops lambdas decorators generics templates selectors plans
        paths urls colors assets snapshots libraries libs frameworks docblocks warnings jargon preamble bullet
        var const except checks dataclasses dicts flags inheritance composition literals callbacks promises controllers
        views"""
    ),
    content=listed("comments messages files dates errors titles amounts numbers colors tables plans requests"),
    upkeep=listed(
        """stored committed edited written named logged squashed reviewed pinned kept prefixed formatted mocked rebased
        signed pushed merged hardcoded typed documented modified used required generated validated tested checked"""
    ),
    hedges=Cues(
        """might/maybe/perhaps/probably/could/may/possibly/hopefully/eventually/someday, not sure, thinking of/about,
        what if, used to, well need/want, we will need/want, i guess, considering, wondering, ill, i will"""
    ),
    reported=Cues(
        """says/saying/claims/suggests/recommends/warns/complains/reads/states/prints/shows, according to,
        told/tells me/us,
        he/she/they/someone/colleague/coworker/boss/guy/article/post/blog/docs/people/chatgpt said/wrote/say/suggested,
        i read/heard, the/this/that saying/phrase/sentence/slogan/quote"""
    ),
    sources=listed(
        """output log logs error warning notice message comment email mail ticket issue banner hint tooltip trace
        traceback criteria requirements report excerpt quote snippet readme docs article post text says said wrote"""
    ),
    trouble=Cues(
        """fails/failed/failing/crashes/crashed/crashing/hangs, broke/broken/freezes/throws/happens/happened/disappears,
        i/we/you get/got/see a/an/this/the/errors, doesnt/didnt/wont/not work/working/load/compile/start,
        pass/passes/work/works with/on/under, times out,
        but it/its/the/they/i/im/now/still/somehow, it breaks/errors/shows/returns/gives, nothing, found,
        looks/seems like, for some reason, get/gets/is/are stuck, which is why, thats why"""
    ),
    finite=listed(
        """is are was were its thats has had isnt arent wasnt did didnt does doesnt got it theyre im ive youre seems
        looks works worked passes passed appear appears showing running ran left now so needed changed used yet show
        shows"""
    ),
    prepositions=listed("in for on inside within under to into from at when whenever while if during"),
    conditions=listed("before after without unless except until outside"),
    reasons=Cues("because/since/cause/cuz/otherwise, so that, as it/they"),
    decisions=Cues(
        """we/i/weve/ive/team decided/chose/agreed/settled/picked/opted/standardized, we/i have decided/chosen/agreed,
        decided/agreed to/on/against/that, lets/well go/stick with, we went with, were/im going with, decision,
        we are going with, we will use/go, well use, settled on"""
    ),
    gotchas=Cues(
        """gotcha/beware/caveat/pitfall/footgun, watch out, be careful, careful, turns/turned out, root cause,
        the/real problem/issue/cause/fix/trick/catch/culprit/bug/workaround was/is, only works, silently, caused by,
        fails/breaks/crashes/hangs if/when/unless/without/because, wont/doesnt work unless/without/on/with, otherwise,
        or it/else, note that, failed/broke because"""
    ),
    destroying=Cues(
        """rm/wipe/purge/destroy/shred/nuke/truncate/sudo, force push/pushing/delete, push force/f, reset hard,
        git clean, drop table/database, no verify, without asking/confirmation/confirming/permission,
        auto approve/merge, skip permissions/confirmation/confirmations, chmod 777"""
    ),
    removing=Cues(
        """delete/remove/drop/erase/clear/reset/overwrite/discard/prune/kill/revoke/rotate/disable/clean,
        deleting/removing/dropping/overwriting/deleted/removed/dropped"""
    ),
    valuables=Cues(
        """file/files/folder/folders/directory/directories/dir, branch/branches/database/databases/db/table/tables/data,
        settings/config/secret/secrets/keys/credentials/backups,
        backup/history/volumes/everything/changes/env/logs/repo,
        tests/migrations/lockfile/modules/stash/stashes/containers/processes,
        tags/cache/bucket/records/rows/ssl/tls/auth"""
    ),
)
