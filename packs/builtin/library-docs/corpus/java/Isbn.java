package catalogue;

/** Checks the numbers of books: {@link #checkDigit} completes one, {@link #isValid} tests one. */
public final class Isbn {
    private Isbn() {}

    /**
     * Computes the last digit of an ISBN-13 from the other digits, weighted by 1 and 3 in turn.
     *
     * @param digits the first twelve digits, without hyphens
     * @return the check digit, from 0 to 9
     * @throws IllegalArgumentException if {@code digits} is not exactly twelve digits
     */
    public static int checkDigit(String digits) {
        if (!digits.matches("[0-9]{12}")) {
            throw new IllegalArgumentException("expected twelve digits");
        }
        int sum = 0;
        for (int i = 0; i < 12; i++) {
            sum += (digits.charAt(i) - '0') * (i % 2 == 0 ? 1 : 3);
        }
        return (10 - sum % 10) % 10;
    }

    public static boolean isValid(String isbn) {
        String digits = isbn.replaceAll("[- ]", "");
        return digits.matches("97[89][0-9]{10}")
                && checkDigit(digits.substring(0, 12)) == digits.charAt(12) - '0';
    }
}
