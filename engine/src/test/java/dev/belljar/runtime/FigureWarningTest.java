package dev.belljar.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FigureWarningTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        import numpy as np, matplotlib.pyplot as plt; plt.show() | 1
        from pylab import *; plot([1]); show()                   | 1
        from PIL import Image; Image.open('a').show()            | 1
        import matplotlib.pyplot as plt; plt.imshow([[1]])       | 0
        import matplotlib.pyplot as plt # plt.show()             | 0
        import duckdb; duckdb.sql('select 1').show()             | 0
        """)
    void onlyAPictureThatIsShownIsWarnedOf(String code, int warnings) {
        assertThat(Figures.warnIfShownBy(code)).hasSize(warnings);
    }
}
