// Figures must not pass for the answer to a slider that has since moved. See live.css.

{
  // A callback is known by what it writes.
  const MOVE = /\.\.(world|variation)-wanted\.data/;
  const QUESTION = /(world|result)-headline\.children/;
  const NEW_PAGE = /\.\.content\.children/;
  const mark = (state) => (document.body.dataset.answer = state);
  const send = window.fetch;
  let pagesDrawn = 0;

  window.fetch = async (address, options) => {
    const [isMove, isQuestion, isPage] = [MOVE, QUESTION, NEW_PAGE].map((kind) => kind.test(options?.body));
    const page = pagesDrawn;
    let response;
    if (isQuestion) mark("awaited");
    try {
      return (response = await send(address, options));
    } finally {
      if (isPage && response?.ok) {
        pagesDrawn += 1;
        mark("given");
      } else if (page === pagesDrawn && (isMove || isQuestion)) {
        if (!response?.ok) mark("lost");
        else if (isQuestion) mark("given");
      }
    }
  };
}
