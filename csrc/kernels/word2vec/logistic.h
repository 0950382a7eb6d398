/* The logistic function and its loss, from arithmetic alone. */

/* e^-x, as the Taylor series of e^(-x/16) squared four times. The sigmoid that it gives is within
 * 2e-5 of the true one. */
WV_INLINE vec odds_against(vec x) {
    vec y = vec_mul(vec_clamp(x, -16.0f, 16.0f), vec_set(-1.0f / 16)), y2 = vec_mul(y, y);
    vec high = vec_fma(y2, vec_set(1.0f / 24), vec_fma(y, vec_set(1.0f / 6), vec_set(0.5f)));
    vec e = vec_fma(y2, high, vec_add(y, vec_set(1.0f)));
    WV_UNROLLED(i, 4) e = vec_mul(e, e);
    return e;
}

/* log(1 + e^x) = max(x, 0) - log(q), where q = sigmoid(|x|) and -log(q) = 2 atanh((1-q)/(1+q)). */
WV_INLINE vec softplus(vec x, vec sigmoid_x) {
    vec one = vec_set(1.0f), q = vec_max(sigmoid_x, vec_sub(one, sigmoid_x));
    vec z = vec_div(vec_sub(one, q), vec_add(one, q)), z2 = vec_mul(z, z);
    vec series = vec_fma(z2, vec_set(2.0f / 7), vec_set(2.0f / 5));
    series = vec_fma(z2, vec_fma(z2, series, vec_set(2.0f / 3)), vec_set(2.0f));
    return vec_fma(z, series, vec_max(x, vec_zero()));
}
