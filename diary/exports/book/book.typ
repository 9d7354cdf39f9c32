// Sets one part of the book. Everything arrives as data in `sys.inputs`: nothing is evaluated, imported or read.
#let part = json(bytes(sys.inputs.part))

#let quiet = luma(38%)
#let accent = rgb("#35604f")
#let hairline = 0.4pt + luma(65%)
#let measure-width = 110mm

#set page(paper: "a5", margin: (x: 19mm, top: 22mm, bottom: 22mm))
#set text(font: "Libertinus Serif", size: 10.5pt, lang: part.language, number-type: "old-style")
#set par(justify: true, leading: 0.62em, spacing: 1.1em)
#set footnote.entry(separator: line(length: 20%, stroke: hairline), indent: 0pt)
#show footnote.entry: set par(justify: false)
#show footnote.entry: set text(size: 8pt, hyphenate: false)

// A character that no font has is told by its box, which is that of one that no font can have.
#let absent-glyph = "\u{10FFFD}"
#if "probe" in part {
  let size(character) = measure(text(top-edge: "bounds", bottom-edge: "bounds", character))
  context [#metadata(part.probe.filter(character => size(character) == size(absent-glyph))) <missing>]
}
#let unseen(body) = box(width: 0pt, height: 0pt, text(fill: white.transparentize(100%), body))

// Not a show rule, of which Typst applies only so many to one paragraph.
#let replaced(string, pattern, matched, rest) = {
  let done = 0
  for found in if pattern == none { () } else { string.matches(pattern) } {
    rest(string.slice(done, found.start))
    matched(found.text)
    done = found.end
  }
  rest(string.slice(done))
}

// A symbol without a font is set as its name, and can still be searched for.
#let named = if part.names.len() > 0 { regex(part.names.keys().join("|")) }
#let by-name(symbol) = unseen(symbol) + text(quiet, size: 0.85em, part.names.at(symbol))
#let characters(string) = replaced(string, named, by-name, rest => [#rest])

// A run that is longer than a line would leave the page, so it may break anywhere.
#let broken(run) = text(hyphenate: false, run.clusters().chunks(4).map(chunk => characters(chunk.join())).join(box()))
#let words(string, longest: 40) = {
  replaced(string, regex("[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{" + str(longest) + ",}"), broken, characters)
}

#let small(body) = text(size: 8.5pt, fill: quiet, body)
#let mono = text.with(font: "DejaVu Sans Mono", size: 0.8em, hyphenate: false)
#let checkbox(done) = box(width: 0.65em, height: 0.65em, stroke: 0.5pt + quiet, radius: 1pt, if done {
  place(curve(stroke: 0.9pt + accent, curve.move((18%, 50%)), curve.line((42%, 76%)), curve.line((84%, 22%))))
})

#let render(node, longest: 40) = {
  if type(node) == str { return words(node, longest: longest) }
  let tag = node.tag
  if tag == "table" {
    let rows = node.children.map(section => section.children.map(row => row.children)).join()
    let columns = rows.first().len()
    let cell(cell) = table.cell(
      align: (center: center, right: right).at(cell.align, default: start),
      render(cell, longest: calc.max(5, calc.quo(70, columns))),
    )
    set par(justify: false)
    set text(size: calc.max(4pt, calc.min(9pt, 60pt / columns)), number-type: "lining", hyphenate: true)
    return table(
      columns: columns,
      stroke: (_, y) => (bottom: hairline),
      inset: (x: 0.5em, y: 0.5em),
      table.header(..rows.first().map(cell)),
      ..rows.slice(1).flatten().map(cell),
    )
  }
  let parts = ()
  for child in node.children { parts.push(render(child, longest: longest)) }
  let body = parts.sum(default: [])
  if tag == "paragraph" { par(body) }
  else if tag in ("strong", "th") { text(weight: "semibold", body) }
  else if tag == "em" { emph(body) }
  else if tag == "s" { strike(body) }
  else if tag == "absent" { small(body) }
  else if tag == "code_inline" { mono(body) }
  else if tag == "code_block" { block(width: 100%, fill: luma(96%), inset: 0.7em, par(justify: false, mono(body))) }
  else if tag == "blockquote" { block(inset: (left: 1em, y: 0.25em), stroke: (left: hairline), emph(body)) }
  else if tag == "hr" { align(center, block(spacing: 1.3em, line(length: 15%, stroke: hairline))) }
  else if tag == "heading" {
    block(sticky: true, below: 0.75em, par(justify: false, text(
      weight: "semibold", size: if node.level == 1 { 1.1em } else { 1em }, body,
    )))
  } else if tag in ("bullet_list", "ordered_list") {
    set par(justify: false, spacing: 0.62em)
    let rows = node.children.zip(parts).enumerate(start: node.at("start", default: 1)).map(((number, (item, body))) => {
      let box = if item.done != none { checkbox(item.done) }
      (if tag == "ordered_list" [#number. #box] else if box != none { box } else { text(quiet)[•] }, body)
    })
    block(grid(columns: (auto, 1fr), column-gutter: 0.55em, row-gutter: 0.62em, align: (end, start), ..rows.flatten()))
  } else if "address" in node {
    link(node.address, text(accent, body))
    if node.footnote != none { footnote(words(node.footnote)) }
  } else { body }
}

// The photos of a row have one height, and fill the line unless that would make them too tall.
#let photos(row, follows) = {
  let gap = 2mm
  let height = calc.min(72mm, (measure-width - gap * (row.len() - 1)) / row.map(photo => photo.ratio).sum())
  let cell(photo) = image(bytes(sys.inputs.at(photo.input)), format: "svg", height: height)
  let caption(photo) = par(justify: false, leading: 0.5em, emph(small(words(photo.caption, longest: 20))))
  let captions = if row.any(photo => photo.caption != "") { row.map(caption) } else { () }
  let long = row.any(photo => photo.caption.len() > 400)
  align(center, block(breakable: long, above: if follows { gap } else { 3.5mm }, grid(
    columns: row.map(photo => height * photo.ratio), column-gutter: gap, row-gutter: 1.6mm, ..row.map(cell), ..captions,
  )))
}

#show heading: set par(justify: false)
#show heading: set text(weight: "regular", hyphenate: false)
#show heading.where(level: 1): it => {
  pagebreak(weak: true)
  block(inset: (top: 14mm), below: 11mm, text(size: 25pt, it.body))
}
#show heading.where(level: 2): it => block(
  above: 2.1em, below: 0.9em, width: 100%, sticky: true, stroke: (bottom: hairline), inset: (bottom: 0.45em),
  text(size: 12.5pt, style: "italic", it.body),
)

#if "contents" in part {
  page(align(center, {
    v(1fr)
    text(size: 38pt, part.title)
    block(spacing: 8mm, line(length: 18mm, stroke: 0.6pt + accent))
    par(justify: false, text(size: 12pt, style: "italic", part.span))
    v(2fr)
    block(height: 15mm, par(justify: false, small(part.remark)))
  }))
  // An empty outline gives its title, in the book's language.
  outline(target: <nothing>)
  for line in part.contents {
    let leader = box(width: 1fr, inset: (x: 0.4em), repeat(text(luma(60%))[.], gap: 0.35em))
    block(
      above: if line.level == 0 { 1.5em } else { 0.75em }, below: 0.75em, inset: (left: line.level * 1em),
      link("page:" + str(line.page), text(weight: if line.level == 0 { "semibold" } else { "regular" })[#line.title#leader#line.page]),
    )
  }
}

#if "items" in part {
  set page(
    header: context {
      counter(footnote).update(0)
      let months = query(heading.where(level: 1)).filter(month => month.location().page() <= here().page())
      if months == () or months.last().location().page() < here().page() {
        align(center, small(text(tracking: 0.06em, smallcaps(if months == () { part.month } else { months.last().body }))))
      }
    },
    footer: context align(center, small(str(part.page + here().page() - 1))),
    // Text can be copied from every box of a missing character but a file's first.
    background: if part.boxes { unseen(absent-glyph) },
  )
  for (place, item) in part.items.enumerate() {
    if item.kind == "month" { heading(level: 1, item.title) }
    else if item.kind == "day" { heading(level: 2, item.title) }
    else if item.kind == "label" {
      block(above: 1.35em, below: 0.65em, sticky: true, par(justify: false, {
        text(size: 9pt, fill: accent, weight: "semibold", number-type: "lining", item.title)
        h(0.7em)
        small(words(item.tags))
      }))
    } else if item.kind == "text" {
      set text(lang: item.language)
      set text(dir: rtl) if item.rtl
      render(item.node)
    } else if item.kind == "photos" { photos(item.row, part.items.at(place - 1).kind == "photos") }
  }
}
