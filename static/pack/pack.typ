// Sets the blocks of app/render/blocks.py. All words arrive as strings in JSON, so none is read as markup.

#let pack = json(bytes(sys.inputs.pack))
#let (navy, muted, rule) = (rgb("#12436D"), rgb("#4A5663"), 0.5pt + rgb("#C9D1D9"))
// A word and a shape as well as a colour, so that it reads in grey.
#let statuses = (
  "Red": ("■", "#B3261E", "#FCEBEA"),
  "Amber": ("▲", "#9A5B00", "#FFF4DC"),
  "Green": ("●", "#1B6E3C", "#E5F4EA"),
  "Info": ("◆", "#12436D", "#E8F0F7"),
  "Not tested": ("○", "#44515E", "#EBEEF2"),
  "Partly tested": ("◐", "#44515E", "#EBEEF2"),
)

// For text that has the whole width of the page.
#let any-length(body) = {
  show regex("\\S{28,}"): word => word.text.clusters().map(box).join()
  body
}

#set document(title: pack.title, date: datetime(year: pack.date.at(0), month: pack.date.at(1), day: pack.date.at(2)))
#set text(font: ("Inter", "DejaVu Sans"), size: 9pt, lang: "en", region: "gb", fill: rgb("#16202A"), features: (calt: 0))
#set par(leading: 0.6em, spacing: 0.9em)
#set page(
  paper: "a4",
  margin: (x: 17mm, top: 21mm, bottom: 19mm),
  header: {
    set text(8pt, fill: muted)
    grid(columns: (1fr, auto), gutter: 1em, any-length(pack.title), if pack.draft { text(fill: rgb("#B3261E"), weight: "bold", upper(pack.standing)) } else { pack.standing })
  },
  footer: context text(8pt, fill: muted, grid(columns: (1fr, auto), gutter: 1em, pack.footnote, [Page #counter(page).display("1 of 1", both: true)])),
  background: if pack.draft { rotate(-45deg, text(120pt, weight: "bold", fill: luma(243))[DRAFT]) },
)
#show heading: set text(fill: navy)
#show heading: any-length
#show outline: any-length
#show heading.where(level: 1): set text(14pt)
#show heading.where(level: 1): set block(above: 2em, below: 0.9em)
#show heading.where(level: 2): set text(11pt)
#show heading.where(level: 3): set text(10pt)

// A word too long for its column would run into the next, so it may break anywhere.
#let long-word = regex("\\S{12,}")
#let breaking(words, body) = if long-word not in words { block(body) } else {
  block(width: 100%, layout(room => {
    show long-word: word => context if measure(word).width > room.width { word.text.clusters().map(box).join() } else { word }
    body
  }))
}

#let styles = (
  plain: words => words,
  strong: words => text(weight: "bold", words),
  muted: words => text(0.88em, fill: muted, words),
  code: words => text(0.85em, font: "DejaVu Sans Mono", words),
  headline: words => pad(y: 5pt, par(leading: 0.8em, text(19pt, weight: "bold", fill: navy, words))),
  caution: words => block(width: 100%, inset: 7pt, fill: rgb("#FFF4DC"), stroke: (left: 3pt + rgb("#9A5B00")), words),
)

#let set-block(b) = {
  let items = b.at("items", default: ()).map(set-block)
  if b.kind == "text" {
    breaking(b.text, styles.at(b.style)(b.text) + if b.aside != "" { [ ] + (styles.muted)(b.aside) })
  } else if b.kind == "heading" {
    let listed = b.level < 3
    let title = [#heading(level: b.level, numbering: if listed { "1.1" }, outlined: listed, b.text)#if b.anchor != none { label(b.anchor) }]
    if listed { title } else { block(above: 1.5em, below: 0.7em, sticky: true, title) }
  } else if b.kind == "link" {
    breaking(b.text, (styles.muted)(link(label(b.to))[#b.text: #text(fill: navy, underline[page~#context locate(label(b.to)).page()])]))
  } else if b.kind == "status" {
    let (shape, ink, wash) = statuses.at(b.text, default: ("", "#44515E", "#EBEEF2"))
    box(fill: rgb(wash), radius: 6pt, inset: (x: 5pt), outset: (y: 3pt), text(8pt, weight: "bold", fill: rgb(ink))[#text(font: "DejaVu Sans", shape)~#b.text.replace(" ", "\u{a0}")])
  } else if b.kind == "bullets" {
    list(spacing: 0.8em, ..items)
  } else if b.kind == "stack" {
    let body = { set block(spacing: 0.75em); items.join() }
    if b.together {
      // It stays on one page if it can fit on one.
      context block(above: 2em, width: 100%, breakable: measure(body, width: 176mm).height > 220mm, body)
    } else {
      block(width: 100%, body)
    }
  } else if b.kind == "columns" {
    block(above: 1.5em, grid(columns: if items.len() == 1 { (62%,) } else { (1fr, 1fr) }, gutter: 18pt, ..items))
  } else if b.kind == "picture" {
    image(bytes(b.svg), format: "svg", width: 100%, alt: b.text)
  } else if b.kind == "table" {
    table(
      columns: b.widths.map(width => if width == 0 { 80pt } else { width * 1fr }),
      stroke: (x, y) => (top: if y > 0 { rule }),
      inset: (left: 0pt, right: 8pt, y: 5.5pt),
      ..if b.headings.len() > 0 { (table.header(..b.headings.map(words => any-length(text(8pt, fill: muted, words)))),) },
      // A row stays on one page unless it is very long.
      ..items.zip(b.items).map(((item, source)) => table.cell(breakable: json.encode(source).len() > 2500, item)),
    )
  } else {
    pagebreak(weak: true)
  }
}

// However much there is to say, the summary is one page.
#layout(page => {
  let fitted(zoom) = block(width: page.width / zoom, set-block(pack.summary))
  let zoom = range(20, 3, step: -1).map(n => n / 20).find(zoom => measure(fitted(zoom)).height * zoom <= page.height)
  let zoom = if zoom == none { 0.2 } else { zoom }
  place(scale(zoom * 100%, origin: top + left, reflow: true, fitted(zoom)))
})
#pagebreak()
#show outline.entry.where(level: 1): set block(above: 0.9em)
#outline(title: [Contents], depth: 2)
#v(2em)
#set-block(pack.guide)
#pagebreak()
#pack.body.map(set-block).join()
