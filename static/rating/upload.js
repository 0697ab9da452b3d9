// Refuse a file that is too large before the browser spends minutes sending it.
for (const input of document.querySelectorAll("input[data-max-bytes]")) {
  input.addEventListener("change", () => {
    const limit = Number(input.dataset.maxBytes);
    const tooLarge = [...input.files].some((file) => file.size > limit);
    input.setCustomValidity(
      tooLarge ? `This file is larger than the limit of ${limit / 2 ** 20} MB. Split it into smaller files.` : "",
    );
    if (tooLarge) input.reportValidity();
  });
}
